#pragma once

// Takes the place of the runtime's emitBuiltinCall, and so gets each operator
// call that is compiled.

#include <torch/csrc/jit/compat/core/stock.h>

namespace torch {
namespace jit {
namespace compat {

Value* emitCall(
    const SourceRange& loc,
    Graph& graph,
    Symbol name,
    at::ArrayRef<NamedValue> args,
    at::ArrayRef<NamedValue> kwargs,
    const c10::optional<NamedValue>& self);

} // namespace compat
} // namespace jit
} // namespace torch
