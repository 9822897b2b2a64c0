#pragma once

// An autocast region has no casts in the graph, but the graph has the dtype of
// each result. What eager mode cast follows from that and from the operator.

#include <torch/csrc/jit/compat/pt2/calls.h>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {

constexpr int kNoCast = -1;

// Autocast leaves float64 alone.
bool isCastable(int dtype);

// The dtype in which the call computes, and to which its castable operands go,
// or kNoCast. `result` is the first tensor that it gives. Throws Unsupported.
int autocastDtype(
    const Scope& scope,
    const Node& node,
    const Target& target,
    const Schema& schema,
    const TensorMeta& result);

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
