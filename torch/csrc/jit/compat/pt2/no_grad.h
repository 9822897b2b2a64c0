#pragma once

// 1.6 cannot switch autograd off, so a no_grad region gets detached tensors. A
// call in it may give its operand itself, as `y.float()` and `y.add_(1)` do.
// The graph goes on with that result in place of y, so it needs y's gradient.

#include <torch/csrc/jit/compat/pt2/calls.h>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {

// For the values that enter or leave a region.
void switchAutograd(
    Translation& translation,
    std::vector<Value>& values,
    bool on);

// Writes a call that gives its operand with the gradient. False for any other.
bool writeOnAttached(Scope& scope, const Node& node, const Target& target);

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
