// A loop that never runs gives its inputs as its results. Alias analysis
// overlooks that, and so may drop a write to a result. A branch after the loop
// says so.
//
// Before:  y = loop(x, trips)
// After:   y = loop(x, trips)
//          y = y if trips > 0 else x

#include <torch/csrc/jit/compat/passes/passes.h>

#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/passes/rewrites.h>

#include <torch/csrc/jit/ir/constants.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

bool branchAfterLoop(Node* loop) {
  Value* trips = loop->input(0);
  Value* entered = loop->input(1);
  const bool is_counted = constant_as<bool>(entered).value_or(false);
  if (is_counted && constant_as<int64_t>(trips).value_or(0) > 0) {
    return false;
  }
  Node* next = loop->next();
  Node* branch = nullptr;
  for (Value* result : loop->outputs()) {
    if (!result->hasUses() || result->type()->isSubtypeOf(NumberType::get()) ||
        result->type()->kind() == BoolType::Kind) {
      continue;
    }
    if (branch == nullptr) {
      Graph& graph = *loop->owningGraph();
      const WithInsertPoint guard(next);
      if (is_counted) {
        Value* zero = graph.insertConstant(0);
        entered =
            insertBefore(next, "aten::gt", {trips, zero}, BoolType::get());
      }
      branch = graph.insertNode(graph.create(prim::If, {entered}, 0))
                   ->setSourceRange(loop->sourceRange());
      branch->addBlock();
      branch->addBlock();
    }
    result->replaceAllUsesWith(branch->addOutput()->setType(result->type()));
    branch->blocks()[0]->registerOutput(result);
    branch->blocks()[1]->registerOutput(loop->input(result->offset() + 2));
  }
  return branch != nullptr;
}

} // namespace

bool declareSkippedLoops(const std::shared_ptr<Graph>& graph, LoadContext&) {
  return rewriteNodes(graph->block(), [](Node* node) {
    return node->kind() == prim::Loop && branchAfterLoop(node);
  });
}

} // namespace compat
} // namespace jit
} // namespace torch
