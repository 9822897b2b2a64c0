#pragma once

// Writes a graph node by node. Those that hold graphs become TorchScript's own
// branches and loops.

#include <torch/csrc/jit/compat/pt2/scope.h>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {

// Takes and gives one value for each of the graph's inputs and outputs.
std::vector<Value> writeGraph(
    Translation& translation,
    const Graph& graph,
    const std::vector<Value>& inputs);

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
