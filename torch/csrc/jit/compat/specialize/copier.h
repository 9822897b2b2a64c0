#pragma once

// Goes through a function in the order in which it runs, and copies to a new
// graph the nodes whose results are not known.

#include <torch/csrc/jit/compat/specialize/known_values.h>

namespace torch {
namespace jit {
namespace compat {

// `copy` is empty, and is the graph of `values`.
void copyUndecided(Function& function, Graph& copy, KnownValues& values);

} // namespace compat
} // namespace jit
} // namespace torch
