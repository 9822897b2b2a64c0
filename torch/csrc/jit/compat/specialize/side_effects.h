#pragma once

// What a node does that undoes knowledge of other values.

#include <torch/csrc/jit/compat/specialize/known_values.h>

namespace torch {
namespace jit {
namespace compat {

// Whether the node gives a tensor out of a list or an Optional, or as `x.data`.
bool onlyReadsTensor(const Node& node);

void noteSideEffects(
    const Node& node,
    at::ArrayRef<Known*> arguments,
    KnownValues& values);

} // namespace compat
} // namespace jit
} // namespace torch
