#pragma once

#include <torch/csrc/jit/compat/ops/plans.h>

namespace torch {
namespace jit {
namespace compat {

// For `__getitem__` of a ModuleList or ModuleDict. It is no backport in
// TorchScript, which cannot ask a module for its members.
MaybePlan planModuleIndex(const Call& call);

} // namespace compat
} // namespace jit
} // namespace torch
