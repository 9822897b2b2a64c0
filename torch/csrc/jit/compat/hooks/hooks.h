#pragma once

#include <torch/csrc/jit/compat/hooks/rebind.h>

namespace torch {
namespace jit {
namespace compat {

// The functions of libtorch_cpu that the drop-in takes over on this release.
std::vector<Hook> allHooks();

} // namespace compat
} // namespace jit
} // namespace torch
