// TorchScript on 1.6 cannot switch autograd off. In a `with torch.no_grad()`
// block, this detaches what each operator takes and gives instead.
//
// Before:  with torch.no_grad():
//            y = torch.relu(x)
// After:   y = torch.relu(x.detach()).detach()

#include <torch/csrc/jit/compat/passes/passes.h>

#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/ops/backport_compiler.h>
#include <torch/csrc/jit/compat/passes/rewrites.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <algorithm>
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

// Whether detaching the result, or the parts of a tuple, would miss a tensor.
bool hidesTensors(const TypePtr& type, bool may_be_tuple = true) {
  const bool is_open = may_be_tuple && type->kind() == TupleType::Kind;
  const auto parts = type->containedTypes();
  return std::any_of(parts.begin(), parts.end(), [&](const TypePtr& part) {
    return (!is_open && part->kind() == TensorType::Kind) ||
        hidesTensors(part, false);
  });
}

bool isOnlyUnpacked(const Value* value) {
  return std::all_of(
      value->uses().begin(), value->uses().end(), [](const Use& use) {
        return use.user->kind() == prim::TupleUnpack;
      });
}

void detachAround(Node* node, LoadContext& context) {
  if (!computes(*node)) {
    return;
  }
  // Inside the callee, each tensor can be detached where it is made.
  Function* callee = calleeOf(*node);
  if (callee != nullptr &&
      hidesTensors(node->output()->type(), isOnlyUnpacked(node->output()))) {
    Node* const before = node->prev();
    Node* const after = node->next();
    inlineCall(node, *graphOf(*callee));
    node->destroy();
    forEachNode({before->next(), after}, [&](Node* inner) {
      detachAround(inner, context);
    });
    return;
  }
  const std::string op = node->kind().toQualString();
  const bool in_place = endsWith(op, "_") && !endsWith(op, "__");
  // Such as meshgrid, and unlike what merely rearranges a list.
  const bool gives_list = node->outputs().size() == 1 &&
      isTensorList(node->output()->type()) && node->maybeSchema() != nullptr &&
      !node->schema().returns()[0].type()->hasFreeVariables();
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
    Value* input = node->input(i);
    if (input->type()->kind() == TensorType::Kind) {
      node->replaceInput(
          i, createDetach(input, *node)->insertBefore(node)->output());
    } else if (gives_list && isTensorList(input->type())) {
      const WithInsertPoint guard(node);
      const SourceRange loc = node->sourceRange();
      const Call site{context, loc, *node->owningGraph(), "", {}};
      node->replaceInput(i, callHelper("each_detached", site, {input}));
    }
  }
}

} // namespace

bool detachInNoGrad(const std::shared_ptr<Graph>& graph, LoadContext& context) {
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
      forEachNode({node, node->next()}, [&](Node* inner) {
        detachAround(inner, context);
      });
    }
    return false;
  });
}

} // namespace compat
} // namespace jit
} // namespace torch
