#pragma once

// What takes the place of three passes of the runtime's own. They change only
// for code that may be newer than the runtime.

#include <torch/csrc/jit/compat/core/stock.h>

namespace torch {
namespace jit {
namespace compat {

// The compiler calls NormalizeOps once on each function, before it optimizes
// anything. That is where our passes run.
void normalizeOps(const std::shared_ptr<Graph>& graph);

std::vector<Node*> createAutodiffSubgraphs(
    const std::shared_ptr<Graph>& graph,
    size_t threshold);
PeepholeResult optimizePeepholes(
    const std::shared_ptr<Graph>& graph,
    bool ignore_types);

} // namespace compat
} // namespace jit
} // namespace torch
