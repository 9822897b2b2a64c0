#pragma once

// Many corrections begin by asking whether a tensor holds integers. Where the
// operator that made it rules that out, the question would only cost time.

#include <torch/csrc/jit/compat/runtime_api.h>

namespace torch {
namespace jit {
namespace compat {

// Puts `False` in their place. The compiler then drops the branches.
void answerTestsForIntegers(Graph& graph);

} // namespace compat
} // namespace jit
} // namespace torch
