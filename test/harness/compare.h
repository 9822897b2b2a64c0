#pragma once

// What counts as a match, for every test that is written in C++. The rule is
// that of compare.py.

#include <test/harness/recording.h>

namespace harness {

constexpr double kTolerance = 1e-4;

// How a result differs from the right one; empty if it does not. Integers are
// equal. Floats are within `step`, or if that is zero within `tolerance` times
// the largest finite value of their tensor.
std::string difference(
    const std::vector<Leaf>& right,
    const c10::IValue& result,
    double tolerance = kTolerance,
    double step = 0);

} // namespace harness
