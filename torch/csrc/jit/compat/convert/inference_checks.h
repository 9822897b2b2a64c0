#pragma once

#include <torch/csrc/jit/api/module.h>

namespace torch {
namespace jit {
namespace compat {

// The buffer by which an optimized module notices `module.to`.
constexpr char kOptimizedMarker[] = "_optimized_for";

// Makes each method of a frozen module raise in training mode, under autocast,
// after `module.to`, and for an input that needs a gradient or is on a GPU.
// `dtype` is that of the weights.
void addInferenceChecks(Module& module, at::ScalarType dtype);

// Before 1.11, a branch around conv2d gives a single image a batch dimension,
// and nothing folds across that. This raises for such an image first, so that
// specializing drops the branch. Returns whether there was one.
bool requireBatches(Graph& graph);

} // namespace compat
} // namespace jit
} // namespace torch
