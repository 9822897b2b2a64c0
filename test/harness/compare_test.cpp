// Every model test rests on the comparer, and would pass if that saw nothing.

#include <test/harness/compare.h>

#include <gtest/gtest.h>

#include <cmath>

namespace harness {
namespace {

bool match(
    const c10::IValue& right,
    const c10::IValue& found,
    double step = 0) {
  return difference(leavesOf(right), found, kTolerance, step).empty();
}

at::Tensor floats(const std::vector<double>& values) {
  return at::tensor(values, at::kDouble);
}

TEST(Compare, IntegersAreEqual) {
  const auto large =
      at::tensor(std::vector<int64_t>{int64_t{1} << 60}, at::kLong);
  EXPECT_TRUE(match(large, large.clone()));
  EXPECT_FALSE(match(large, large + 1));
  EXPECT_FALSE(match(1000000, 1000001));
}

TEST(Compare, FloatsFollowTheLargestFiniteValue) {
  const auto right = floats({100, 0, INFINITY, NAN});
  EXPECT_TRUE(match(right, floats({100, 0.009, INFINITY, NAN})));
  EXPECT_FALSE(match(right, floats({100, 0.011, INFINITY, NAN})));
  EXPECT_FALSE(match(right, floats({100, NAN, INFINITY, NAN})));
  EXPECT_FALSE(match(right, floats({100, 0, 1e300, NAN})));
  EXPECT_TRUE(match(right, floats({100, 0.5, INFINITY, NAN}), 0.5));
  EXPECT_FALSE(match(2.0, 2.001));
}

TEST(Compare, TypeShapeAndStructureCount) {
  const auto right = floats({1, 2});
  EXPECT_FALSE(match(right, right.to(at::kFloat)));
  EXPECT_FALSE(match(right, right.unsqueeze(0)));
  EXPECT_FALSE(match(right, c10::List<at::Tensor>({right})));
  EXPECT_FALSE(match(1, true));
}

} // namespace
} // namespace harness
