#pragma once

// What becomes simpler in a graph once its weights are constants.

#include <torch/csrc/jit/ir/ir.h>

namespace torch {
namespace jit {
namespace compat {

// A call of conv2d with constants for all but its input, and finite weights in
// float32.
struct FrozenConvolution {
  at::Tensor weight;
  at::Tensor bias; // Undefined if it has none.
  std::vector<int64_t> stride; // These three have two numbers each.
  std::vector<int64_t> padding;
  std::vector<int64_t> dilation;
  int64_t groups;

  static c10::optional<FrozenConvolution> of(const Node& node);
};

// Writes each convolution of images as conv2d, and
// folds batch norms and other constant factors and sums into convolutions.
// Throws if a batch norm updates its statistics.
void foldFrozenGraph(std::shared_ptr<Graph> graph);

} // namespace compat
} // namespace jit
} // namespace torch
