#pragma once

// What several passes share.

#include <torch/csrc/jit/compat/core/runtime.h>

namespace torch {
namespace jit {
namespace compat {

inline bool isTensorValue(const Value* value) {
  return value->type()->kind() == TensorType::Kind;
}

// Whether the node may change one of its arguments.
bool isWriteOrCall(const Node& node);

// Puts a node with one result before `user`, with the same source range.
Value* insertBefore(
    Node* user,
    const char* op,
    at::ArrayRef<Value*> inputs,
    TypePtr type);

// Puts `if x.element_size() > 0` before `op(x, ...)`, with two empty blocks and
// one result. The condition always holds, but the optimizer cannot know that.
Node* insertOpaqueBranch(Node* node, TypePtr result);

// Passes an argument through such a branch, so that its value is unknown.
void hideArgument(Node* node, size_t index);

} // namespace compat
} // namespace jit
} // namespace torch
