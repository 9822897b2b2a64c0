#pragma once

// What a node gives that asks about a tensor, or computes with numbers and
// bools.

#include <torch/csrc/jit/compat/specialize/known_values.h>

namespace torch {
namespace jit {
namespace compat {

// Fills in what is known of the node's one result, which is no tensor. Only a
// fix may go by the sizes of a weight: in a saved archive, nothing checks them.
void answer(
    const Node& node,
    at::ArrayRef<Known*> arguments,
    bool is_in_fix,
    KnownValues& values,
    Known& result);

// What holds for the subject of a test if the test gives `outcome`.
TensorFacts narrowedBy(const Known& test, bool outcome);

} // namespace compat
} // namespace jit
} // namespace torch
