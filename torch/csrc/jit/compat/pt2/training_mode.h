#pragma once

// A .pt2 does not say which mode its model was in, but its calls show that.

#include <torch/csrc/jit/compat/pt2/program.h>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {

// A sentence that names the calls which act as in training. Empty if none does.
std::string describeTrainingMode(const Graph& graph);

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
