#include <torch/csrc/jit/compat/hooks/rebind.h>

#include <gtest/gtest.h>

#include <cstdlib>

namespace torch {
namespace jit {
namespace compat {
namespace {

constexpr char kInit[] = "_ZN6caffe29serialize19PyTorchStreamReader4initEv";

void* const kNeverCalled = reinterpret_cast<void*>(&std::abort);

TEST(Rebind, TakesAllHooksOrNoneAndOnlyOnce) {
  void* original = nullptr;
  void* absent = nullptr;
  std::string problem;
  const Hook present = {kInit, kNeverCalled, &original};

  EXPECT_EQ(
      rebind({present, {"_ZN7nowhereE", kNeverCalled, &absent}}, problem),
      RebindResult::Failed);
  EXPECT_NE(problem.find("no hook for _ZN7nowhereE"), std::string::npos);
  EXPECT_EQ(original, nullptr);

  EXPECT_EQ(rebind({present}, problem), RebindResult::Done);
  EXPECT_NE(original, nullptr);
  EXPECT_EQ(rebind({present}, problem), RebindResult::AlreadyRebound);
}

TEST(Rebind, RefusesAPrefixOfSeveralFunctions) {
  void* original = nullptr;
  std::string problem;
  EXPECT_EQ(
      rebind({{"_ZN6caffe29serialize*", kNeverCalled, &original}}, problem),
      RebindResult::Failed);
  EXPECT_NE(problem.find("several"), std::string::npos);
}

} // namespace
} // namespace compat
} // namespace jit
} // namespace torch
