#pragma once

// Chooses between the runtime's operator and a plan. docs/architecture.md lists
// the choices in order.

#include <torch/csrc/jit/compat/ops/call.h>
#include <torch/csrc/jit/compat/ops/registry.h>

#include <functional>

namespace torch {
namespace jit {
namespace compat {

// `caller` is the backport whose OP is being called, if one is. `emit_stock`
// hands the call to the runtime.
Value* emitChosen(
    const Call& call,
    const Backport* caller,
    const std::function<Value*()>& emit_stock);

} // namespace compat
} // namespace jit
} // namespace torch
