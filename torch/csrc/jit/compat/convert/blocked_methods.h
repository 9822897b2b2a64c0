#pragma once

// Finds the refusals that a method reaches whatever its inputs.

#include <torch/csrc/jit/compat/compat.h>

namespace torch {
namespace jit {
namespace compat {

// Fills in `blocked_methods`, `is_blocked` and `always_reached`.
void findBlockedMethods(const Module& module, ModuleSummary& summary);

} // namespace compat
} // namespace jit
} // namespace torch
