#pragma once

// The operators that only an exported graph has: questions about sizes, and
// assertions, which TorchScript would drop for having no result.

#include <torch/csrc/jit/compat/pt2/calls.h>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {

// False for any other node. `next` is the node after it, if there is one.
bool writeLowering(
    Scope& scope,
    const Node& node,
    const Target& target,
    const Node* next);

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
