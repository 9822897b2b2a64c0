#pragma once

// An autocast region has no casts in the graph, but the graph has the dtype of
// each result.

#include <torch/csrc/jit/compat/pt2/calls.h>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {

// Whether the call casts `operand` to the dtype of its result. `first` is its
// first input, if that is a tensor. Throws Unsupported.
bool isAutocast(
    const Translation& translation,
    const Node& node,
    const Target& target,
    const TensorMeta& operand,
    const TensorMeta* first,
    const TensorMeta& result);

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
