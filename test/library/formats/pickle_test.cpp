#include <test/fuzz/properties.h>
#include <test/library/formats/builders.h>

#include <torch/csrc/jit/compat/support/errors.h>
#include <torch/csrc/jit/compat/support/limits.h>

#include <gtest/gtest.h>

#include <limits>
#include <set>

namespace torch {
namespace jit {
namespace compat {
namespace test {
namespace {

void parse(const std::string& pickle) {
  const PickleTree tree(pickle.data(), pickle.size());
}

std::string translate(
    const std::string& record,
    const std::vector<TextEdit>& edits = {}) {
  return translateDebugRecord(record.data(), record.size(), edits);
}

const std::vector<DebugEntry> kEntries = {
    {0, "def f(x):\n  return x\n", 4, 5},
    {20, "", 0, 0},
    {70000, "y = 1\n", 0, 6}};

TEST(Pickle, IntegersSurviveARoundTrip) {
  for (int bit = 0; bit < 63; ++bit) {
    const int64_t power = int64_t{1} << bit;
    for (const int64_t value : {power, power - 1, -power, -power - 1}) {
      std::string pickle;
      appendInt(pickle, value);
      pickle += '.';
      const PickleTree tree(pickle.data(), pickle.size());
      EXPECT_EQ(tree.toInt(tree.root()), value);
    }
  }
}

TEST(Pickle, ASharedValueKnowsThePlaceOfEachUse) {
  std::string pickle = "(";
  appendString(pickle, "cuda:0");
  appendMemoPut(pickle, 0);
  const size_t second_use = pickle.size();
  appendMemoGet(pickle, 0);
  pickle += "tQ.";
  const PickleTree tree(pickle.data(), pickle.size());
  ASSERT_EQ(tree.persistentIds().size(), 1);
  const auto id = tree.items(tree.items(tree.persistentIds()[0])[0]);
  EXPECT_EQ(tree.toString(id[1]), "cuda:0");
  EXPECT_EQ(id[0].offset, 1);
  EXPECT_EQ(id[1].offset, second_use);
}

TEST(Pickle, RefusesDamage) {
  for (const char* pickle :
       {"",
        ".",
        "N",
        "NN.",
        "(N.",
        "t.",
        "N(\x85.",
        "h\1.",
        "Nq\5h\1.",
        "NNa.",
        "}(Nu.",
        "Nr\xff\xff\xff\xff.",
        "X\xff\xff\xff\xff.",
        "cmodule\nname",
        "?."}) {
    EXPECT_THROW(parse(pickle), FormatError) << pickle;
  }
}

TEST(Pickle, LimitsNesting) {
  const auto tuples = [](size_t depth) {
    return "N" + std::string(depth, '\x85') + ".";
  };
  const auto lists = [](size_t depth) {
    return std::string(depth, ']') + std::string(depth - 1, 'a') + ".";
  };
  EXPECT_NO_THROW(parse(tuples(kMaxPickleNesting)));
  EXPECT_THROW(parse(tuples(kMaxPickleNesting + 1)), LimitError);
  EXPECT_NO_THROW(parse(lists(kMaxPickleNesting)));
  EXPECT_THROW(parse(lists(kMaxPickleNesting + 1)), LimitError);
}

TEST(DebugRecords, BothFormatsGiveTheSamePlainRecord) {
  const std::string plain = debugRecord(kEntries, false);
  const std::string table = debugRecord(kEntries, true);
  EXPECT_FALSE(hasStringTable(plain.data(), plain.size()));
  EXPECT_TRUE(hasStringTable(table.data(), table.size()));
  EXPECT_EQ(translate(plain), translate(table));
  EXPECT_TRUE(readPlainRecord(translate(table)) == kEntries);
}

TEST(DebugRecords, SortsEntriesAndClampsRanges) {
  const int64_t huge = std::numeric_limits<int64_t>::max();
  const std::vector<DebugEntry> wild = {
      {9, "abc", 2, 1}, {-4, "abc", -1, huge}, {5, "abc", 8, 9}};
  const std::vector<DebugEntry> tame = {
      {0, "abc", 0, 3}, {5, "abc", 3, 3}, {9, "abc", 2, 2}};
  EXPECT_TRUE(readPlainRecord(translate(debugRecord(wild, false))) == tame);
}

TEST(DebugRecords, AnEmptyRecordGetsAnEntryBeyondAllCode) {
  const auto entries = readPlainRecord(translate(debugRecord({}, true)));
  ASSERT_EQ(entries.size(), 1);
  EXPECT_GT(entries[0].code_offset, static_cast<int64_t>(kMaxTotalCodeBytes));
}

std::string sourceAt(const std::vector<DebugEntry>& entries, int64_t offset) {
  std::string text;
  for (const DebugEntry& entry : entries) {
    text = entry.code_offset <= offset ? entry.text : text;
  }
  return text;
}

TEST(DebugRecords, EveryByteKeepsItsSourceThroughEdits) {
  std::mt19937 random(2);
  for (int round = 0; round < 300; ++round) {
    std::vector<DebugEntry> before;
    for (int64_t offset = random() % 5; offset < 100; offset += random() % 12) {
      before.push_back({offset, std::to_string(before.size()), 0, 0});
    }
    std::vector<TextEdit> edits;
    std::vector<int64_t> origins; // Of each byte of the edited text.
    for (size_t offset = 0; offset < 110; ++offset) {
      if (random() % 10 == 0) {
        edits.push_back({offset, random() % 15, random() % 15});
        origins.insert(origins.end(), edits.back().inserted, offset);
        offset += edits.back().removed;
      }
      origins.push_back(offset);
    }
    const auto after =
        readPlainRecord(translate(debugRecord(before, false), edits));
    for (size_t offset = 0; offset < origins.size(); ++offset) {
      ASSERT_EQ(sourceAt(after, offset), sourceAt(before, origins[offset]))
          << "round " << round;
    }
  }
}

TEST(DebugRecords, RefusesATableThatExpandsBeyondTheLimit) {
  std::string record = "\x80\x02";
  appendString(record, "FORMAT_WITH_STRING_TABLE");
  appendString(record, "");
  appendString(record, std::string(kMebibyte, 'x'));
  record += "\x86K\1](";
  for (int line = 0; line < 100000; ++line) {
    record += "K\1";
  }
  record += "eK\1K\1\x87K\1K\1\x87\x86\x85\x87.";
  EXPECT_THROW(translate(record), LimitError);
}

TEST(DebugRecords, SurviveMutations) {
  std::mt19937 random(3);
  std::set<bool> outcomes;
  for (int i = 0; i < 6000; ++i) {
    const std::string record =
        mutate(debugRecord(kEntries, i % 2 == 0), random);
    const bool translated = checkDebugRecord(record);
    ASSERT_TRUE(checkPickle(record) || !translated);
    outcomes.insert(translated);
  }
  EXPECT_EQ(outcomes.size(), 2);
}

} // namespace
} // namespace test
} // namespace compat
} // namespace jit
} // namespace torch
