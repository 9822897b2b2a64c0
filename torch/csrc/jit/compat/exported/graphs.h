#pragma once

// Writes a graph node by node. Those that hold graphs become TorchScript's own
// branches and loops.

#include <torch/csrc/jit/compat/exported/scope.h>

namespace torch {
namespace jit {
namespace compat {
namespace exported {

// Takes and gives one value for each of the graph's inputs and outputs.
std::vector<Value> writeGraph(
    Translation& translation,
    const Graph& graph,
    const std::vector<Value>& inputs);

} // namespace exported
} // namespace compat
} // namespace jit
} // namespace torch
