#pragma once

// The `_foreach_` family applies an operator to each tensor of a list. Many
// runtimes lack some of them, and none tells its optimizer that `_foreach_add_`
// writes to those tensors. So each becomes a loop over the operator itself,
// which then gets all that any other call gets.

#include <torch/csrc/jit/compat/ops/call.h>

namespace torch {
namespace jit {
namespace compat {

// Null for any other call.
Value* emitForeach(const Call& call);

} // namespace compat
} // namespace jit
} // namespace torch
