#pragma once

// What an operator gives for arguments of which this much is known.

#include <torch/csrc/jit/compat/specialize/known_values.h>

namespace torch {
namespace jit {
namespace compat {

// For the tensors of one result of a node that has a schema.
TensorFacts factsOfResult(
    const Node& node,
    size_t result,
    at::ArrayRef<Known*> arguments,
    KnownValues& values);

} // namespace compat
} // namespace jit
} // namespace torch
