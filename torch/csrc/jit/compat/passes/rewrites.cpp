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

Node* insertOpaqueBranch(Node* node, TypePtr result) {
  const WithInsertPoint guard(node);
  Value* tensor = node->input(0);
  if (tensor->node()->kind() == prim::ListConstruct) {
    tensor = tensor->node()->inputs()[0];
  }
  Value* size =
      insertBefore(node, "aten::element_size", {tensor}, IntType::get());
  Value* zero = node->owningGraph()->insertConstant(0);
  Value* always = insertBefore(node, "aten::gt", {size, zero}, BoolType::get());
  Node* branch =
      insertBefore(node, "prim::If", {always}, std::move(result))->node();
  branch->addBlock();
  branch->addBlock();
  return branch;
}

bool isWriteOrCall(const Node& node) {
  const FunctionSchema* schema = node.maybeSchema();
  return (schema != nullptr && schema->is_mutable()) ||
      node.kind() == prim::CallFunction || node.kind() == prim::CallMethod;
}

void hideArgument(Node* node, size_t index) {
  Value* argument = node->input(index);
  const TypePtr type = unshapedType(argument->type());
  Node* branch = insertOpaqueBranch(node, type);
  Block* never = branch->blocks()[1];
  branch->blocks()[0]->registerOutput(argument);
  never->registerOutput(
      never->appendNode(node->owningGraph()->createUninitialized(type))
          ->output());
  node->replaceInput(index, branch->output());
}

} // namespace compat
} // namespace jit
} // namespace torch
