// TorchScript on 1.6 cannot switch autograd off. In a `with torch.no_grad()`
// block, this detaches what each operator takes and gives instead.
//
// Before:  with torch.no_grad():
//            y = torch.relu(x)
// After:   y = torch.relu(x.detach()).detach()

#include <torch/csrc/jit/compat/passes/passes.h>

#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <unordered_map>

namespace torch {
namespace jit {
namespace compat {
namespace {

bool handlesNoGrad(const Node& node, const char* kind) {
  return node.kind() == Symbol::prim(kind) &&
      endsWith(node.inputs()[0]->type()->annotation_str(), "grad_mode.no_grad");
}

// Whether the node makes new tensors. One that only passes on a tensor, such as
// indexing a list, must not detach it.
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

bool detachInNoGrad(const std::shared_ptr<Graph>& graph, LoadContext&) {
  if (!runtimeLacks(kGradModeSince)) {
    return false;
  }
  std::unordered_map<Block*, int> open_regions;
  return rewriteNodes(graph->block(), [&](Node* node) {
    int& depth = open_regions[node->owningBlock()];
    const bool enters = handlesNoGrad(*node, "Enter");
    if (enters || handlesNoGrad(*node, "Exit")) {
      depth += enters ? 1 : -1;
      if (!node->hasUses()) {
        node->destroy();
      }
      return true;
    }
    if (depth > 0) {
      forEachNode({node, node->next()}, detachAround);
    }
    return false;
  });
}

} // namespace compat
} // namespace jit
} // namespace torch
