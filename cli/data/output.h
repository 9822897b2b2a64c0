#pragma once

#include <cli/data/array.h>

#include <string>
#include <vector>

namespace torch_compat {

// One leaf of what a method returned.
struct Output {
  std::string name; // As in Python: output[1]['boxes']
  std::string key; // The innermost key or field that leads to it, if any.
  std::string type; // "float32 [1, 14]", "int", "None"
  Array array; // Without a dtype if it is no tensor, number or list of numbers.
  std::string text; // Such another value, printed.
};

struct Comparison {
  std::string mismatch; // Empty if they agree.
  double largest_difference = 0; // Relative to an output's largest value.
};

// For floats, as a share of an output's largest value.
constexpr double kTolerance = 1e-4;

// Of two arrays of one shape. Integers must be of one dtype, and equal.
Comparison compareValues(
    const std::string& name,
    const Array& expected,
    const Array& actual,
    double tolerance);

// They agree with the same structure, shapes and types, equal integers, and
// floats within the tolerance.
Comparison compareOutputs(
    const std::vector<Output>& expected,
    const std::vector<Output>& actual);

// For a model in another dtype, whose rounding may tip anything. They disagree
// only in their structure, or where one is finite and the other is not.
Comparison compareAcrossDtypes(
    const std::vector<Output>& expected,
    const std::vector<Output>& actual);

} // namespace torch_compat
