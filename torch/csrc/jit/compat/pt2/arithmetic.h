#pragma once

// Python's arithmetic on sizes and other numbers, in TorchScript. The result is
// Python's, or the script raises.
//
// Most numbers have a bound in terms of sizes. One check of those sizes then
// stands for a check of each operation. Any other integer may need more than 64
// bits, so it has an `estimate`, and its variable holds only the lowest 64.
// That is enough to add to it, multiply it and compare it.

#include <torch/csrc/jit/compat/pt2/script.h>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {

bool isNumber(const Value& value);

// Infinity unless it is a literal.
double magnitudeOfLiteral(const Value& number);

// Marks an integer as a size, a stride or an offset.
Value asSize(Value integer);

// The value without an estimate. The script raises if it does not fit.
Value exact(Script& script, const Value& value);

// An expression for the number or the tensor of one element, as that type.
std::string converted(const Value& value, Type type);

// `function` is Python's name without its module, such as "floordiv", "ceil" or
// "sym_max". The result may have an estimate. Throws Unsupported for a
// function that is unknown.
Value compute(
    Script& script,
    std::string function,
    const std::vector<Value>& operands);

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
