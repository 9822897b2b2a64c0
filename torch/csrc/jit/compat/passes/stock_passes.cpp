#include <torch/csrc/jit/compat/passes/stock_passes.h>

#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/passes/passes.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

const Node* findNewerNode(Graph& graph) {
  return findNode(graph.block(), [](const Node* node) {
    return mayBeNewerCode(node->sourceRange());
  });
}

} // namespace

void normalizeOps(const std::shared_ptr<Graph>& graph) {
  const Node* node = findNewerNode(*graph);
  const auto context =
      node != nullptr ? LoadContext::of(node->sourceRange()) : nullptr;
  if (context && !context->isBackport()) {
    runPasses(graph, *context);
  } else {
    stock.normalize(graph);
  }
}

// The symbolic derivatives are a second set of formulas, which disagrees with
// autograd's in many corners. With no subgraphs, autograd does all the work.
std::vector<Node*> createAutodiffSubgraphs(
    const std::shared_ptr<Graph>& graph,
    size_t threshold) {
  return findNewerNode(*graph) != nullptr
      ? std::vector<Node*>()
      : stock.create_autodiff_subgraphs(graph, threshold);
}

// A program may choose 1.6's executor, with its faulty inference of ranks and
// dtypes, on any release.
PeepholeResult optimizePeepholes(
    const std::shared_ptr<Graph>& graph,
    bool ignore_types) {
  return stock.optimize_peepholes(
      graph, ignore_types || findNewerNode(*graph) != nullptr);
}

} // namespace compat
} // namespace jit
} // namespace torch
