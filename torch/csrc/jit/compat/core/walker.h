#pragma once

// The one way in which we go through the nodes of a graph.

#include <torch/csrc/jit/ir/ir.h>

#include <utility>

namespace torch {
namespace jit {
namespace compat {

// Neighbours in one block, from `first` up to but not including `end`.
struct NodeRange {
  Node* first;
  Node* end;

  NodeRange(Node* first, Node* end) : first(first), end(end) {}
  NodeRange(Block* block)
      : NodeRange(block->param_node()->next(), block->return_node()) {}
};

// Gives `is_wanted` each node in turn, after the nodes of its blocks, and
// returns the first that it accepts, or null. `is_wanted` may move or destroy
// the node, and insert others beside it, which are then not visited.
template <typename Test>
Node* findNode(NodeRange nodes, const Test& is_wanted) {
  for (Node* next = nodes.first; next != nodes.end;) {
    Node* node = std::exchange(next, next->next());
    for (Block* inner : node->blocks()) {
      if (Node* found = findNode(inner, is_wanted)) {
        return found;
      }
    }
    if (is_wanted(node)) {
      return node;
    }
  }
  return nullptr;
}

template <typename Visit>
void forEachNode(NodeRange nodes, const Visit& visit) {
  findNode(nodes, [&](Node* node) {
    visit(node);
    return false;
  });
}

// The same for a function that tells whether it has changed anything.
template <typename Rewrite>
bool rewriteNodes(NodeRange nodes, const Rewrite& rewrite) {
  bool changed = false;
  forEachNode(nodes, [&](Node* node) { changed |= rewrite(node); });
  return changed;
}

} // namespace compat
} // namespace jit
} // namespace torch
