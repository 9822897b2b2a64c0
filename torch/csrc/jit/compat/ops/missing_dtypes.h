#pragma once

// Code names a dtype or a layout by its number. An old runtime uses the number
// of a newer one as an index, and aborts or reads garbage.

#include <torch/csrc/jit/compat/ops/call.h>

namespace torch {
namespace jit {
namespace compat {

// Emits a raise in place of a call that has such a number as a constant, or
// returns null.
Value* refuseMissingDtype(const Call& call);

// Has the running model check each dtype and layout that is no constant, and
// gives the call the checked values. False if the call stays as it was.
bool guardDtypes(Call& call);

} // namespace compat
} // namespace jit
} // namespace torch
