#pragma once

// Rewrites a function, once it is compiled, into a form that the runtime's
// graph optimiser cannot get wrong. The form is ordinary TorchScript, so it
// also protects a converted archive on the stock library.

#include <torch/csrc/jit/compat/runtime_api.h>

namespace torch {
namespace jit {
namespace compat {

void guardAgainstOptimiser(Graph& graph, Origin& origin);

} // namespace compat
} // namespace jit
} // namespace torch
