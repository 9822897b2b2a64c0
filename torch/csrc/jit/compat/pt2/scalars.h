#pragma once

// A Python number as an operand of arithmetic on a tensor. Eager mode casts it
// to the tensor's dtype for some operators and not for others, and neither
// TorchScript's overloads for numbers nor old kernels always do the same.

#include <torch/csrc/jit/compat/pt2/calls.h>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {

struct ScalarOperand {
  std::string code; // Empty if the number can be passed as it is.
  std::string result_dtype = ""; // Empty unless the result has to be cast back.
};

// For the number that is the argument `name` of the node.
ScalarOperand scalarOperand(
    const Scope& scope,
    const Node& node,
    const Target& target,
    const std::string& name,
    const Value& number);

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
