#include <torch/csrc/jit/compat/support/release.h>
#include <torch/csrc/jit/compat/tables/dtypes.h>
#include <torch/csrc/jit/compat/tables/operator_facts.h>
#include <torch/csrc/jit/compat/tables/tables.h>

#include <gtest/gtest.h>

#include <set>

namespace torch {
namespace jit {
namespace compat {
namespace {

// A misspelled operator would silently have no facts.
TEST(Tables, EachOperatorWithFactsExists) {
  std::set<std::string> seen;
  for (const auto& row : tableRows("operators.txt")) {
    EXPECT_FALSE(
        schemaLines(row[0]).empty() && schemaLines(row[0] + "_").empty())
        << row[0];
    EXPECT_TRUE(seen.insert(row[0]).second) << row[0] << " has two rows";
  }
  EXPECT_TRUE(hasFact("aten::addmm", Fact::AutocastReduced));
  EXPECT_FALSE(hasFact("aten::addmm", Fact::AutocastFull));
}

TEST(Tables, EachDtypeStandsAtItsNumber) {
  for (const Dtype& dtype : allDtypes()) {
    EXPECT_EQ(findDtype(dtype.number), &dtype) << dtype.name;
    EXPECT_EQ(findDtype(dtype.name), &dtype) << dtype.name;
  }
  EXPECT_EQ(findDtype(-1), nullptr);
}

TEST(Tables, TheReleasesAreInOrder) {
  Release previous = {0, 0};
  for (const auto& row : tableRows("releases.txt")) {
    Release release{};
    ASSERT_TRUE(parseRelease(row[0], release)) << row[0];
    EXPECT_TRUE(previous < release) << row[0];
    previous = release;
  }
  EXPECT_EQ(newestRelease(), previous.str());
}

} // namespace

} // namespace compat
} // namespace jit
} // namespace torch
