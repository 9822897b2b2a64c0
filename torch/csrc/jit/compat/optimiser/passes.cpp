#include <torch/csrc/jit/compat/optimiser/passes.h>

#include <torch/csrc/jit/compat/operators/autocast.h>
#include <torch/csrc/jit/compat/optimiser/guards.h>
#include <torch/csrc/jit/compat/optimiser/known_floats.h>
#include <torch/csrc/jit/compat/optimiser/no_grad.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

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

} // namespace

// The compiler calls this once on each function, before any optimisation.
void normalizeAndGuard(const std::shared_ptr<Graph>& graph) {
  const Node* node = firstNewerNode(*graph->block());
  const auto origin = node != nullptr ? originOf(node->sourceRange()) : nullptr;
  if (origin) {
    resolveAutocast(graph, *origin);
  }
  stock.normalize(graph);
  // A backport that is inlined is guarded as a part of its caller.
  if (origin && !origin->isBackport()) {
    if (runtimeLacks(kGradModeSince)) {
      detachInNoGradBlocks(*graph->block());
    }
    answerTestsForIntegers(*graph);
    guardAgainstOptimiser(*graph, *origin);
  }
}

// The symbolic derivatives are a second set of formulas, which disagrees with
// autograd's in many corners. With no subgraphs, autograd does all the work.
std::vector<Node*> createAutodiffSubgraphs(
    const std::shared_ptr<Graph>& graph,
    size_t threshold) {
  return firstNewerNode(*graph->block()) != nullptr
      ? std::vector<Node*>()
      : stock.create_autodiff_subgraphs(graph, threshold);
}

// A program may choose 1.6's executor, with its faulty inference of ranks and
// dtypes, on any release.
PeepholeResult optimizePeepholes(
    const std::shared_ptr<Graph>& graph,
    bool ignore_types) {
  return stock.optimize_peepholes(
      graph, ignore_types || firstNewerNode(*graph->block()) != nullptr);
}

} // namespace compat
} // namespace jit
} // namespace torch
