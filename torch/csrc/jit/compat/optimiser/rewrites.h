#pragma once

// The forms that keep a node from the optimiser. guards.cpp chooses among them.

#include <torch/csrc/jit/compat/runtime_api.h>

namespace torch {
namespace jit {
namespace compat {

inline bool isTensorValue(const Value* value) {
  return value->type()->kind() == TensorType::Kind;
}

// Whether the node may change one of its arguments.
bool isWriteOrCall(const Node& node);

// Keeps every pass from knowing the value of an argument.
void hideArgument(Node* node, size_t index);

// Makes `y = op(x)` into `y = op(x) if ... else x`, so that y may be x as far
// as alias analysis can tell. And a node that is alone in its block is neither
// merged with another nor differentiated symbolically.
void isolateInBranch(Node* node);

// 1.6 counts a node's constant arguments as its company, and then does
// differentiate it symbolically.
void hideScalarArguments(Node* node);

// 1.6 infers ranks and dtypes by rules that its kernels have outgrown, and
// replaces questions about them with the inferred answers. It infers nothing
// about `x.data`.
void hideInferredType(Node* node);

// 1.11 alone moves what two branches have in common before the `if`, even a
// read that follows a write. It does not look into a second `if` with the same
// condition, so the first branch is put into one.
void keepBranchesApart(Node* branch);

// Alias analysis overlooks that a loop which never runs gives its inputs, so a
// write to its results may vanish. A branch after the loop says so.
void declareSkippedLoop(Node* loop);

// 1.6 takes the length of a list as it was made for the rank of a tensor of
// that shape, and crashes on what follows from it. It knows nothing of a copy.
void hideLengthIfChanged(Node* construction);

} // namespace compat
} // namespace jit
} // namespace torch
