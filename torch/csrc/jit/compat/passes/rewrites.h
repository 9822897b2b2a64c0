#pragma once

// What several passes share.

#include <torch/csrc/jit/compat/core/runtime.h>

namespace torch {
namespace jit {
namespace compat {

inline bool isTensorValue(const Value* value) {
  return value->type()->kind() == TensorType::Kind;
}

inline bool isTensorList(const TypePtr& type) {
  return type->isSubtypeOf(ListType::ofTensors());
}

// Whether the schema says that its results are views of the first argument.
bool declaresView(const FunctionSchema& schema);

// The same for the node's operator in the newest PyTorch.
bool isViewInNewest(const Node& node);

// Whether the node may change one of its arguments.
bool isWriteOrCall(const Node& node);

// Puts the callee's code before the call, whose result is then unused.
void inlineCall(Node* call, Graph& callee);

// Puts a node with one result before `user`, with the same source range.
Value* insertBefore(
    Node* user,
    const char* op,
    at::ArrayRef<Value*> inputs,
    TypePtr type);

// Puts `if tensor.element_size() > 0` before the node, with two empty blocks.
// The condition always holds, but the optimizer cannot know that unless the
// tensor is a constant. With no tensor it asks `torch.rand([0])`, which no
// optimizer folds and which draws nothing.
Node* insertOpaqueBranch(Node* node, Value* tensor);

bool isOpaqueBranch(const Node& node);

// Passes an argument through such a branch, so that its value is unknown.
void hideArgument(Node* node, size_t index, Value* tensor);

// Moves the node into such a branch, whose other arm gives `source`, a tensor
// or a list of them. Alias analysis then takes the results for views of it.
void isolateInBranch(Node* node, Value* source);

} // namespace compat
} // namespace jit
} // namespace torch
