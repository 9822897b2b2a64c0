#pragma once

// Chooses, for each call in an archive, between the
// runtime's operator and the rules.

#include <torch/csrc/jit/compat/seams/stock.h>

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
