// 1.11 moves what both branches of an `if` have in common before it, even a
// read that follows a write. It does not look into a second `if`, so the first
// branch is put into one with the same condition.
//
// Before:  if c: A
//          else: B
// After:   if c:
//            if c: A
//          else: B

#include <torch/csrc/jit/compat/passes/passes.h>

#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/passes/rewrites.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

bool mayWrite(Block* block) {
  return findNode(block, [](Node* node) { return isWriteOrCall(*node); }) !=
      nullptr;
}

bool nestFirstBranch(Node* branch) {
  const auto blocks = branch->blocks();
  const auto is_empty = [](const Block* block) {
    return block->nodes().begin() == block->nodes().end();
  };
  if (std::any_of(blocks.begin(), blocks.end(), is_empty) ||
      std::none_of(blocks.begin(), blocks.end(), mayWrite)) {
    return false;
  }
  Graph& graph = *branch->owningGraph();
  Block* outer = blocks[0];
  Node* again = outer->prependNode(graph.create(prim::If, {branch->input()}, 0))
                    ->setSourceRange(branch->sourceRange());
  Block* taken = again->addBlock();
  Block* never = again->addBlock();
  while (again->next() != outer->return_node()) {
    again->next()->moveBefore(taken->return_node());
  }
  for (size_t i = 0; i < outer->outputs().size(); ++i) {
    const TypePtr type = branch->output(i)->type();
    taken->registerOutput(outer->outputs()[i]);
    never->registerOutput(
        never->appendNode(graph.createUninitialized(type))->output());
    outer->return_node()->replaceInput(i, again->addOutput()->setType(type));
  }
  return true;
}

} // namespace

bool keepBranchesApart(
    const std::shared_ptr<Graph>& graph,
    LoadContext& context) {
  return context.mayRunIn(kHoistsReadsOverWrites) &&
      rewriteNodes(graph->block(), [](Node* node) {
           return node->kind() == prim::If && nestFirstBranch(node);
         });
}

} // namespace compat
} // namespace jit
} // namespace torch
