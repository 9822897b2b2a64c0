#pragma once

// A node that only packs, unpacks or returns values needs no copy: its results
// are values that are known already.

#include <torch/csrc/jit/compat/specialize/known_values.h>

namespace torch {
namespace jit {
namespace compat {

// Null for any other node.
c10::optional<Knowns> passOn(
    const Node& node,
    const Knowns& inputs,
    bool is_in_fix,
    KnownValues& values);

} // namespace compat
} // namespace jit
} // namespace torch
