#include <test/fuzz/properties.h>
#include <test/library/formats/builders.h>

#include <torch/csrc/jit/compat/support/limits.h>

#include <gtest/gtest.h>

#include <fstream>
#include <iterator>

namespace torch {
namespace jit {
namespace compat {
namespace test {
namespace {

TEST(Source, EditsStayTrueThroughMutations) {
  std::ifstream file(LANGUAGE_SEED);
  const std::string seed(std::istreambuf_iterator<char>(file), {});
  ASSERT_FALSE(seed.empty());
  std::mt19937 random(4);
  for (int i = 0; i < 3000; ++i) {
    ASSERT_TRUE(checkSource(mutate(seed, random))) << i;
  }
}

TEST(Source, LimitsNesting) {
  const auto brackets = [](size_t depth) {
    return "x = " + std::string(depth, '[') + std::string(depth, ']');
  };
  const auto blocks = [](size_t depth) {
    std::string source;
    for (size_t i = 0; i < depth; ++i) {
      source += std::string(i, ' ') + "if x:\n";
    }
    return source;
  };
  EXPECT_TRUE(checkSource(brackets(kMaxCodeNesting)));
  EXPECT_FALSE(checkSource(brackets(kMaxCodeNesting + 1)));
  EXPECT_TRUE(checkSource(blocks(kMaxCodeNesting)));
  EXPECT_FALSE(checkSource(blocks(kMaxCodeNesting + 1)));
  EXPECT_FALSE(checkSource("x = " + std::string(100000, '-') + "1"));
}

} // namespace
} // namespace test
} // namespace compat
} // namespace jit
} // namespace torch
