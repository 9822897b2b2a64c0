#include <torch/csrc/jit/compat/optimiser/guards.h>

#include <torch/csrc/jit/compat/operators/newest_schemas.h>

#include <algorithm>
#include <unordered_map>

namespace torch {
namespace jit {
namespace compat {
namespace {

bool isTensorValue(const Value* value) {
  return value->type()->kind() == TensorType::Kind;
}

bool isTensorList(const TypePtr& type) {
  return type->isSubtypeOf(ListType::ofTensors());
}

// The views in a list can be traced to their tensor only if the schema says
// that the tensor escapes, as in `Tensor(a -> *)`.
bool declaresView(const FunctionSchema& schema) {
  if (schema.arguments().empty() || schema.returns().size() != 1) {
    return false;
  }
  const auto& alias = schema.arguments()[0].alias_info();
  return alias &&
      (!isTensorList(schema.returns()[0].type()) || alias->isWildcardAfter());
}

bool isUndeclaredView(const Node& node) {
  const auto& newest = newestSchemas(node.kind().toQualString());
  if (std::none_of(newest.begin(), newest.end(), declaresView)) {
    return false;
  }
  const FunctionSchema* own = node.maybeSchema();
  return own != nullptr && !declaresView(*own);
}

// An operator that the optimiser mistreats in a way that no schema shows.
struct Mistreated {
  Release mended_in;
  size_t least_tensors; // Spares the overloads with fewer tensor arguments.
};

const Mistreated* mistreatmentOf(const Node& node) {
  static const auto& table = *new std::unordered_map<std::string, Mistreated>{
      // The symbolic derivative reads a mask that it fills only in training.
      {"aten::dropout", {{1, 11}, 1}},
      // The symbolic derivative forgets the weight.
      {"aten::lerp", {{1, 9}, 3}},
      // The symbolic derivative takes the result for the input.
      {"aten::hardswish", {{1, 10}, 1}},
      // Two calls are merged, as if they drew no random numbers.
      {"aten::feature_dropout", {{1, 13}, 1}},
      {"aten::alpha_dropout", {{1, 13}, 1}},
      {"aten::feature_alpha_dropout", {{1, 13}, 1}},
      {"aten::_sample_dirichlet", {{1, 13}, 1}},
  };
  const auto found = table.find(node.kind().toQualString());
  if (found == table.end()) {
    return nullptr;
  }
  const auto inputs = node.inputs();
  const size_t tensors =
      std::count_if(inputs.begin(), inputs.end(), isTensorValue);
  return tensors >= found->second.least_tensors ? &found->second : nullptr;
}

Value* insertBefore(
    Node* user,
    const char* op,
    at::ArrayRef<Value*> inputs,
    TypePtr type) {
  return user->owningGraph()
      ->create(Symbol::fromQualString(op), inputs)
      ->setSourceRange(user->sourceRange())
      ->insertBefore(user)
      ->output()
      ->setType(std::move(type));
}

// Makes `y = op(x)` into `y = op(x) if x.element_size() > 0 else x`. The
// condition always holds, but no pass knows that. So y may be x as far as alias
// analysis can tell. And a node that is alone in its block is neither merged
// with another nor differentiated symbolically.
void isolateInBranch(Node* node) {
  Graph& graph = *node->owningGraph();
  Value* tensor = node->input(0);
  Value* result = node->output();
  const WithInsertPoint guard(node);
  Value* size =
      insertBefore(node, "aten::element_size", {tensor}, IntType::get());
  Value* always = insertBefore(
      node, "aten::gt", {size, graph.insertConstant(0)}, BoolType::get());
  Value* selected = insertBefore(node, "prim::If", {always}, result->type());
  result->replaceAllUsesWith(selected);

  Block* taken = selected->node()->addBlock();
  node->moveBefore(taken->return_node());
  taken->registerOutput(result);
  Block* never = selected->node()->addBlock();
  never->registerOutput(
      isTensorValue(result)
          ? tensor
          : never->appendNode(graph.createList(TensorType::get(), {tensor}))
                ->output());
}

// 1.6 infers ranks and dtypes by rules that its kernels have outgrown, and
// replaces questions about them with the inferred answers. It infers nothing
// about `x.data`.
void hideInferredType(Node* node) {
  const Symbol kind = node->kind();
  if (kind == aten::dim || kind == prim::dtype || kind == aten::type_as ||
      kind == aten::is_floating_point ||
      (kind == aten::size && node->inputs().size() == 1)) {
    const size_t last = node->inputs().size() - 1;
    node->replaceInput(
        last,
        insertBefore(
            node, "prim::data", {node->input(last)}, TensorType::get()));
  }
}

void guardNode(Node* node, Origin& origin) {
  if (node->inputs().empty() || !isTensorValue(node->input(0)) ||
      node->outputs().size() != 1) {
    return;
  }
  if (runtimeBefore(7)) {
    hideInferredType(node);
  }
  if (!isTensorValue(node->output()) && !isTensorList(node->output()->type())) {
    return;
  }
  const Mistreated* mistreated = mistreatmentOf(*node);
  if ((mistreated != nullptr && kRuntime < mistreated->mended_in) ||
      isUndeclaredView(*node)) {
    note(
        origin,
        Finding::Action::Backported,
        node->kind().toQualString(),
        "Shielded from a fault in this runtime's optimiser.",
        node->sourceRange());
    isolateInBranch(node);
  }
}

void guardBlock(Block& block, Origin& origin) {
  for (auto next = block.nodes().begin(); next != block.nodes().end();) {
    Node* node = *next++;
    for (Block* inner : node->blocks()) {
      guardBlock(*inner, origin);
    }
    guardNode(node, origin);
  }
}

} // namespace

void guardAgainstOptimiser(Graph& graph, Origin& origin) {
  guardBlock(*graph.block(), origin);
}

} // namespace compat
} // namespace jit
} // namespace torch
