#pragma once

// The executor inlines every call and then runs passes whose time grows with
// the square of the graph: a minute for a force field. Unless it goes on to
// fuse operators, the model runs no faster for it. So a long function from a
// later release runs as it is written.
//
// These runtimes also multiply float32 matrices in TF32 where the GPU has it.
// For the length of the call, that is off for a model whose exporter did not.

#include <torch/csrc/jit/compat/core/stock.h>

namespace torch {
namespace jit {
namespace compat {

void runFunction(GraphFunction* function, Stack& stack);

} // namespace compat
} // namespace jit
} // namespace torch
