#pragma once

// When two arrays count as equal.

#include <cli/data/array.h>

#include <string>

namespace torch_compat {

struct Comparison {
  std::string mismatch; // Empty if they agree.
  double largest_difference = 0; // Relative to an output's largest value.
};

// How far a floating element may be off.
struct Tolerance {
  // For results that were rounded to half or bfloat16.
  bool is_coarse = false;
  // Unless negative, this share of the largest value replaces the usual rule.
  double share = -1;
};

// Of two arrays of one shape. Integers must be of one dtype, and equal.
Comparison compareValues(
    const std::string& name,
    const Array& expected,
    const Array& actual,
    const Tolerance& tolerance);

} // namespace torch_compat
