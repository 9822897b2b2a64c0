#pragma once

// A call with its fixes is dozens of nodes, and a model has hundreds of calls
// that are alike. So those nodes become a function, and the calls share it.
// That keeps the load short, and a saved archive small.

#include <torch/csrc/jit/compat/ops/call.h>

#include <functional>

namespace torch {
namespace jit {
namespace compat {

// `emit` gets the call, or the same call in the graph of a new function.
Value* emitOutlined(
    const Call& call,
    const std::function<Value*(const Call&)>& emit);

} // namespace compat
} // namespace jit
} // namespace torch
