#pragma once

// `freeze` folds a batch norm only into a convolution that comes right before
// it, and takes no weight for a constant that some arm of a branch writes to.
// So it gets the graph specialized for the weights as they are.
//
// Python calls freeze_module past our hooks. But that function makes a shallow
// clone of the module, and then inlines the calls in the clone's methods.

#include <torch/csrc/jit/compat/core/stock.h>
#include <torch/csrc/jit/compat/specialize/specialize.h>

namespace torch {
namespace jit {
namespace compat {

Module cloneModule(const Module* module, bool shares_tensors);
void specializeIfFreezing(Graph& graph);

// Changes the method's own graph. The situation gets its purpose and arguments.
void specializeInPlace(
    const Module& module,
    Function& method,
    Situation situation);

// Gives `graph` the nodes of `other`, which has the same inputs and outputs.
void replaceBody(Graph& graph, Graph& other);

} // namespace compat
} // namespace jit
} // namespace torch
