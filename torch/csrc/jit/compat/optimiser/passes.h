#pragma once

// Keeps code that may be newer than the runtime from the graph passes that
// would get it wrong. The runtime's own archives are optimised as ever.

#include <torch/csrc/jit/compat/seams/stock.h>

namespace torch {
namespace jit {
namespace compat {

void normalizeAndGuard(const std::shared_ptr<Graph>& graph);
std::vector<Node*> createAutodiffSubgraphs(
    const std::shared_ptr<Graph>& graph,
    size_t threshold);
PeepholeResult optimizePeepholes(
    const std::shared_ptr<Graph>& graph,
    bool ignore_types);

} // namespace compat
} // namespace jit
} // namespace torch
