#pragma once

// Python's arithmetic on sizes and other numbers, in TorchScript.

#include <torch/csrc/jit/compat/pt2/script.h>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {

bool isNumber(const Value& value);

// An expression for the number or the tensor of one element, as that type.
std::string converted(const Value& value, Type type);

// `function` is Python's name without its module, such as "floordiv", "ceil" or
// "sym_max". Throws Unsupported for one that is unknown.
Value compute(
    Script& script,
    std::string function,
    const std::vector<Value>& operands);

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
