#include <torch/csrc/jit/compat/passes/rewrites.h>

#include <torch/csrc/jit/compat/ops/newest_schemas.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {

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

Node* insertOpaqueBranch(Node* node, Value* tensor) {
  Graph& graph = *node->owningGraph();
  const WithInsertPoint guard(node);
  Value* zero = graph.insertConstant(0);
  if (tensor == nullptr) {
    Value* none = graph.insertConstant(IValue());
    Value* sizes =
        graph.insertNode(graph.createList(IntType::get(), {zero}))->output();
    tensor = insertBefore(
        node, "aten::rand", {sizes, none, none, none, none}, TensorType::get());
  }
  Value* size =
      insertBefore(node, "aten::element_size", {tensor}, IntType::get());
  Value* always = insertBefore(node, "aten::gt", {size, zero}, BoolType::get());
  Node* branch = graph.insertNode(graph.create(prim::If, {always}, 0))
                     ->setSourceRange(node->sourceRange());
  branch->addBlock();
  branch->addBlock();
  return branch;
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

void inlineCall(Node* call, Graph& callee) {
  const WithInsertPoint guard(call);
  const size_t first = call->kind() == prim::CallFunction ? 1 : 0;
  call->output()->replaceAllUsesWith(
      insertGraph(*call->owningGraph(), callee, call->inputs().slice(first))
          .at(0));
}

bool isWriteOrCall(const Node& node) {
  const FunctionSchema* schema = node.maybeSchema();
  return (schema != nullptr && schema->is_mutable()) ||
      node.kind() == prim::CallFunction || node.kind() == prim::CallMethod;
}

bool isOpaqueBranch(const Node& node) {
  const Node* test = node.kind() == prim::If ? node.input()->node() : nullptr;
  return test != nullptr && test->kind() == aten::gt &&
      test->inputs()[0]->node()->kind() == Symbol::aten("element_size") &&
      constant_as<int64_t>(test->inputs()[1]) == int64_t{0};
}

bool isViewInNewest(const Node& node) {
  const auto& newest = newestSchemas(node.kind().toQualString());
  return std::any_of(newest.begin(), newest.end(), declaresView);
}

void hideArgument(Node* node, size_t index, Value* tensor) {
  Value* argument = node->input(index);
  const TypePtr type = unshapedType(argument->type());
  Node* branch = insertOpaqueBranch(node, tensor);
  Block* never = branch->blocks()[1];
  branch->blocks()[0]->registerOutput(argument);
  never->registerOutput(
      never->appendNode(node->owningGraph()->createUninitialized(type))
          ->output());
  node->replaceInput(index, branch->addOutput()->setType(type));
}

void isolateInBranch(Node* node, Value* source) {
  Node* owner = node->owningBlock()->owningNode();
  if (owner != nullptr && isOpaqueBranch(*owner) &&
      owner->blocks()[0]->outputs() == node->outputs() &&
      owner->blocks()[1]->outputs() == at::ArrayRef<Value*>(source)) {
    return; // It is in one already.
  }
  Graph& graph = *node->owningGraph();
  const bool is_list = !isTensorValue(source);
  const auto items = source->node()->inputs();
  const bool has_items =
      source->node()->kind() == prim::ListConstruct && !items.empty();
  Node* branch = insertOpaqueBranch(
      node, is_list ? (has_items ? items[0] : nullptr) : source);
  Block* taken = branch->blocks()[0];
  Block* never = branch->blocks()[1];
  node->moveBefore(taken->return_node());
  const WithInsertPoint inside(never);
  for (Value* result : node->outputs()) {
    result->replaceAllUsesWith(branch->addOutput()->setType(result->type()));
    taken->registerOutput(result);
    Value* alias = source;
    if (isTensorValue(result) && is_list) {
      alias = insertBefore(
          never->return_node(),
          "aten::__getitem__",
          {source, graph.insertConstant(0)},
          TensorType::get());
    } else if (isTensorList(result->type()) && !is_list) {
      alias = graph.insertNode(graph.createList(TensorType::get(), {source}))
                  ->output();
    } else if (!isTensorValue(result) && !isTensorList(result->type())) {
      alias =
          graph.insertNode(graph.createUninitialized(result->type()))->output();
    }
    never->registerOutput(alias);
  }
}

} // namespace compat
} // namespace jit
} // namespace torch
