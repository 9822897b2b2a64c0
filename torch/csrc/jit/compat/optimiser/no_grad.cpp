#include <torch/csrc/jit/compat/optimiser/no_grad.h>

#include <torch/csrc/jit/compat/source/text.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

// A copy, so that a loop over it may insert and remove nodes.
std::vector<Node*> nodesOf(Block& block) {
  std::vector<Node*> nodes;
  for (Node* node : block.nodes()) {
    nodes.push_back(node);
  }
  return nodes;
}

bool handlesNoGrad(const Node& node, const char* kind) {
  return node.kind() == Symbol::prim(kind) &&
      endsWith(node.inputs()[0]->type()->annotation_str(), "grad_mode.no_grad");
}

// The other nodes only pass on tensors that exist, and those keep their graph.
bool computes(const Node& node) {
  if (node.kind() == prim::TupleUnpack || node.kind() == prim::ListUnpack) {
    return computes(*node.input()->node());
  }
  return (node.kind().is_aten() && node.kind() != aten::__getitem__ &&
          node.kind() != aten::append) ||
      node.kind() == prim::CallFunction || node.kind() == prim::CallMethod;
}

Node* createDetach(Value* tensor, const Node& beside) {
  return tensor->owningGraph()
      ->create(aten::detach, {tensor})
      ->setSourceRange(beside.sourceRange());
}

void detachAround(Node* node) {
  for (Block* block : node->blocks()) {
    for (Node* inner : nodesOf(*block)) {
      detachAround(inner);
    }
  }
  if (!computes(*node)) {
    return;
  }
  const std::string op = node->kind().toQualString();
  const bool in_place = endsWith(op, "_") && !endsWith(op, "__");
  for (Value* result : node->outputs()) {
    if (result->type()->kind() != TensorType::Kind) {
      continue;
    }
    if (in_place) {
      result->replaceAllUsesWith(node->input(0));
    } else {
      Node* detach = createDetach(result, *node)->insertAfter(node);
      result->replaceAllUsesWith(detach->output());
      detach->replaceInput(0, result);
    }
  }
  for (size_t i = 0; i < node->inputs().size(); ++i) {
    if (node->input(i)->type()->kind() == TensorType::Kind) {
      node->replaceInput(
          i, createDetach(node->input(i), *node)->insertBefore(node)->output());
    }
  }
}

} // namespace

void detachInNoGradBlocks(Block& block) {
  int depth = 0;
  for (Node* node : nodesOf(block)) {
    const bool enters = handlesNoGrad(*node, "Enter");
    if (enters || handlesNoGrad(*node, "Exit")) {
      depth += enters ? 1 : -1;
      if (!node->hasUses()) {
        node->destroy();
      }
      continue;
    }
    for (Block* inner : node->blocks()) {
      detachInNoGradBlocks(*inner);
    }
    if (depth > 0) {
      detachAround(node);
    }
  }
}

} // namespace compat
} // namespace jit
} // namespace torch
