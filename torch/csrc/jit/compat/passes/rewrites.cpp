#include <torch/csrc/jit/compat/passes/rewrites.h>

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
  if (owner != nullptr && owner->kind() == prim::If &&
      owner->blocks()[0]->outputs() == node->outputs() &&
      owner->blocks()[1]->outputs() == at::ArrayRef<Value*>(source) &&
      owner->input()->node()->kind() == aten::gt &&
      owner->input()->node()->inputs()[0]->node()->kind() == Symbol::aten("element_size")) {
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
