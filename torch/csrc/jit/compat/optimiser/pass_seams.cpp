// Keeps code that may be newer than the runtime from the graph passes that
// would get it wrong. The runtime's own archives are optimised as ever.

#include <torch/csrc/jit/compat/operators/autocast.h>
#include <torch/csrc/jit/compat/optimiser/guards.h>
#include <torch/csrc/jit/compat/optimiser/no_grad.h>
#include <torch/csrc/jit/compat/seams.h>

#include <torch/csrc/jit/passes/create_autodiff_subgraphs.h>
#include <torch/csrc/jit/passes/normalize_ops.h>
#include <torch/csrc/jit/passes/peephole.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

using GraphPointer = std::shared_ptr<Graph>;
using PeepholeResult = decltype(PeepholeOptimize(GraphPointer()));

decltype(&NormalizeOps) stock_normalize;
decltype(&CreateAutodiffSubgraphs) stock_autodiff;
PeepholeResult (*stock_peephole)(const GraphPointer&, bool);

const Node* firstNewerNode(const Block& block) {
  for (const Node* node : block.nodes()) {
    if (mayBeNewerCode(node->sourceRange())) {
      return node;
    }
    for (const Block* inner : node->blocks()) {
      if (const Node* found = firstNewerNode(*inner)) {
        return found;
      }
    }
  }
  return nullptr;
}

// The compiler calls this once on each function, before any optimisation.
void normalizeAndGuard(const GraphPointer& graph) {
  const Node* node = firstNewerNode(*graph->block());
  const auto origin = node != nullptr ? originOf(node->sourceRange()) : nullptr;
  if (origin) {
    resolveAutocast(graph, *origin);
  }
  stock_normalize(graph);
  // A backport that is inlined is guarded as a part of its caller.
  if (origin && !origin->isBackport()) {
    if (runtimeBefore(7)) {
      detachInNoGradBlocks(*graph->block());
    }
    guardAgainstOptimiser(*graph, *origin);
  }
}

// The symbolic derivatives are a second set of formulas, which disagrees with
// autograd's in many corners. With no subgraphs, autograd does all the work.
std::vector<Node*> createAutodiffSubgraphs(
    const GraphPointer& graph,
    size_t threshold) {
  return firstNewerNode(*graph->block()) != nullptr
      ? std::vector<Node*>()
      : stock_autodiff(graph, threshold);
}

// A program may choose 1.6's executor, with its faulty inference of ranks and
// dtypes, on any release.
PeepholeResult optimizePeepholes(const GraphPointer& graph, bool ignore_types) {
  return stock_peephole(
      graph, ignore_types || firstNewerNode(*graph->block()) != nullptr);
}

} // namespace

void addOptimiserSeams(std::vector<Seam>& seams) {
  seams.push_back(
      seam("_ZN5torch3jit12NormalizeOpsE", normalizeAndGuard, stock_normalize));
  seams.push_back(seam(
      "_ZN5torch3jit23CreateAutodiffSubgraphsE",
      createAutodiffSubgraphs,
      stock_autodiff));
  seams.push_back(seam(
      "_ZN5torch3jit16PeepholeOptimizeERKSt10shared_ptr",
      optimizePeepholes,
      stock_peephole));
}

} // namespace compat
} // namespace jit
} // namespace torch
