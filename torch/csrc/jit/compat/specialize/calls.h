#pragma once

// Each call of a function that has fixes runs a graph that was specialized for
// such a call. The function itself stays general, for saving and cloning.
//
// The optimizer of an old runtime takes longer than the load, and the model
// runs no faster for most of its passes unless operators get fused. Where they
// cannot, code from a later release gets only the passes that fold and merge
// calls.
//
// Some runtimes multiply float32 matrices in TF32 where the GPU has it. For the
// length of the call, that is off for a model whose exporter did not.

#include <torch/csrc/jit/compat/core/stock.h>

namespace torch {
namespace jit {
namespace compat {

void runFunction(GraphFunction* function, Stack& stack);
void inlineCalls(Graph& graph);
void eliminateDeadCode(
    const std::shared_ptr<Graph>& graph,
    DCESideEffectPolicy policy);

} // namespace compat
} // namespace jit
} // namespace torch
