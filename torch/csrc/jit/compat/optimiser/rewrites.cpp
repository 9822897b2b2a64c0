#include <torch/csrc/jit/compat/optimiser/rewrites.h>

#include <torch/csrc/jit/ir/constants.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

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

// Puts `if x.element_size() > 0` before `op(x, ...)`, with two empty blocks and
// one result. The condition always holds, but no pass knows that.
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

bool mayWrite(const Block* block) {
  const auto nodes = block->nodes();
  return std::any_of(nodes.begin(), nodes.end(), [](const Node* node) {
    const auto inner = node->blocks();
    return isWriteOrCall(*node) ||
        std::any_of(inner.begin(), inner.end(), mayWrite);
  });
}

} // namespace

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

void isolateInBranch(Node* node) {
  Value* tensor = node->input(0);
  Value* result = node->output();
  Node* branch = insertOpaqueBranch(node, result->type());
  result->replaceAllUsesWith(branch->output());
  Block* taken = branch->blocks()[0];
  node->moveBefore(taken->return_node());
  taken->registerOutput(result);
  Block* never = branch->blocks()[1];
  if (isTensorValue(tensor) && !isTensorValue(result)) {
    Graph& graph = *node->owningGraph();
    tensor = never->appendNode(graph.createList(TensorType::get(), {tensor}))
                 ->output();
  }
  never->registerOutput(tensor);
}

void hideScalarArguments(Node* node) {
  for (size_t i = 1; i < node->inputs().size(); ++i) {
    if (!node->input(i)->type()->isSubtypeOf(OptionalType::ofTensor())) {
      hideArgument(node, i);
    }
  }
}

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

void keepBranchesApart(Node* branch) {
  const auto blocks = branch->blocks();
  const auto is_empty = [](const Block* block) {
    return block->nodes().begin() == block->nodes().end();
  };
  if (std::any_of(blocks.begin(), blocks.end(), is_empty) ||
      std::none_of(blocks.begin(), blocks.end(), mayWrite)) {
    return;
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
}

void declareSkippedLoop(Node* loop) {
  Value* trips = loop->input(0);
  Value* entered = loop->input(1);
  const bool is_counted = constant_as<bool>(entered).value_or(false);
  if (is_counted && constant_as<int64_t>(trips).value_or(0) > 0) {
    return;
  }
  Node* next = loop->next();
  Node* branch = nullptr;
  for (Value* result : loop->outputs()) {
    if (!result->hasUses() || result->type()->isSubtypeOf(NumberType::get()) ||
        result->type()->kind() == BoolType::Kind) {
      continue;
    }
    if (branch == nullptr) {
      Graph& graph = *loop->owningGraph();
      const WithInsertPoint guard(next);
      if (is_counted) {
        Value* zero = graph.insertConstant(0);
        entered =
            insertBefore(next, "aten::gt", {trips, zero}, BoolType::get());
      }
      branch = graph.insertNode(graph.create(prim::If, {entered}, 0))
                   ->setSourceRange(loop->sourceRange());
      branch->addBlock();
      branch->addBlock();
    }
    result->replaceAllUsesWith(branch->addOutput()->setType(result->type()));
    branch->blocks()[0]->registerOutput(result);
    branch->blocks()[1]->registerOutput(loop->input(result->offset() + 2));
  }
}

void hideLengthIfChanged(Node* construction) {
  Value* list = construction->output();
  const auto changes = [](const Use& use) { return isWriteOrCall(*use.user); };
  if (list->type()->isSubtypeOf(ListType::ofInts()) &&
      std::any_of(list->uses().begin(), list->uses().end(), changes)) {
    Value* copy =
        insertBefore(construction->next(), "aten::list", {list}, list->type());
    list->replaceAllUsesWith(copy);
    copy->node()->replaceInput(0, list);
  }
}

} // namespace compat
} // namespace jit
} // namespace torch
