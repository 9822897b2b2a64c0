// 1.6 infers some ranks and dtypes wrongly, and folds `x.dim()` to the inferred
// value. It infers nothing about `x.data`, so questions go there. It also takes
// the first length of a list of sizes for the rank of a tensor of that shape,
// even if the list has grown since. It knows nothing of a copy of the list.
//
// Before:  n = x.dim();       sizes = [1, 2];       sizes.append(n)
// After:   n = x.data.dim();  sizes = list([1, 2]); sizes.append(n)

#include <torch/csrc/jit/compat/passes/passes.h>

#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/passes/rewrites.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

bool asksForType(const Node& node) {
  const Symbol kind = node.kind();
  const bool asks = kind == aten::dim || kind == prim::dtype ||
      kind == aten::type_as || kind == aten::is_floating_point ||
      (kind == aten::size && node.inputs().size() == 1);
  return asks && isTensorValue(node.input(0));
}

bool askData(Node* node) {
  if (!asksForType(*node) ||
      hidesInferredType(*node->inputs().back()->node())) {
    return false;
  }
  const size_t last = node->inputs().size() - 1;
  node->replaceInput(
      last,
      insertBefore(node, "prim::data", {node->input(last)}, TensorType::get()));
  return true;
}

bool copyIfChanged(Node* construction) {
  Value* list = construction->output();
  const auto changes = [](const Use& use) { return isWriteOrCall(*use.user); };
  if (!list->type()->isSubtypeOf(ListType::ofInts()) ||
      std::none_of(list->uses().begin(), list->uses().end(), changes)) {
    return false;
  }
  Value* copy =
      insertBefore(construction->next(), "aten::list", {list}, list->type());
  list->replaceAllUsesWith(copy);
  copy->node()->replaceInput(0, list);
  return true;
}

} // namespace

bool hidesInferredType(const Node& node) {
  if (node.kind() != Symbol::prim("data")) {
    return false;
  }
  const use_list& uses = node.output()->uses();
  return uses.size() == 1 && asksForType(*uses[0].user) &&
      uses[0].offset == uses[0].user->inputs().size() - 1 &&
      uses[0].user == node.next();
}

bool hideInferredTypes(const std::shared_ptr<Graph>& graph, LoadContext&) {
  return runtimeIsIn(kInfersWrongTypes) &&
      rewriteNodes(graph->block(), [](Node* node) {
           return node->kind() == prim::ListConstruct ? copyIfChanged(node)
                                                      : askData(node);
         });
}

} // namespace compat
} // namespace jit
} // namespace torch
