#include <test/fuzz/properties.h>
#include <test/library/formats/builders.h>

#include <torch/csrc/jit/compat/format/file_kind.h>
#include <torch/csrc/jit/compat/support/errors.h>
#include <torch/csrc/jit/compat/support/release.h>

#include <gtest/gtest.h>

#include <set>

namespace torch {
namespace jit {
namespace compat {
namespace test {
namespace {

Identity identifyBytes(const std::string& bytes) {
  return identify(memorySource(bytes.data(), bytes.size()));
}

std::vector<std::string> model(
    const std::string& root,
    std::vector<std::string> others = {}) {
  for (const char* name :
       {"data.pkl", "code/__torch__.py", "constants.pkl", "version"}) {
    others.push_back(root + name);
  }
  return others;
}

TEST(Release, ReadsVersionStrings) {
  for (const char* text :
       {"1.13",
        "1.13.1",
        "v1.13.0+cu117",
        "1.13.0a0+git1234",
        "1.13.0.dev20220701",
        "1.13.1.post200"}) {
    Release release = {0, 0};
    EXPECT_TRUE(parseRelease(text, release)) << text;
    EXPECT_EQ(release.str(), "1.13") << text;
  }
}

TEST(Release, RefusesOtherText) {
  for (const char* text :
       {"",
        "1",
        "1.",
        ".9",
        "1.x",
        "1.9.",
        "1.9 ",
        "-1.9",
        "1.9.0.1",
        "1.9banana split",
        "1.99999999999"}) {
    Release release = {7, 7};
    EXPECT_FALSE(parseRelease(text, release)) << text;
    EXPECT_EQ(release.str(), "7.7") << text;
  }
}

TEST(ZipDirectory, ReadsEntriesBeyondFourGigabytes) {
  const uint64_t weights = uint64_t{5} << 30;
  const std::string tail = zipTail(
      {{"m/data/0", weights, weights - 1, kZipDeflated, false, 7}},
      weights,
      true);
  const auto read = [&](uint64_t position, void* buffer, size_t count) {
    return tail.copy(static_cast<char*>(buffer), count, position - weights);
  };
  const auto entries = readZipDirectory({weights + tail.size(), read});
  ASSERT_EQ(entries.size(), 1);
  EXPECT_EQ(entries[0].name, "m/data/0");
  EXPECT_EQ(entries[0].size, weights);
  EXPECT_EQ(entries[0].compressed_size, weights - 1);
  EXPECT_EQ(entries[0].method, kZipDeflated);
  EXPECT_EQ(entries[0].crc32, 7);
}

TEST(ZipDirectory, ReadsMoreEntriesThanSixteenBitsCount) {
  std::vector<std::string> names(70000);
  for (size_t i = 0; i < names.size(); ++i) {
    names[i] = "m/data/" + std::to_string(i);
  }
  const std::string zip = zipOf(names, true);
  std::vector<std::string> found;
  for (const ZipEntry& entry :
       readZipDirectory(memorySource(zip.data(), zip.size()))) {
    found.push_back(entry.name);
  }
  EXPECT_TRUE(found == names);
}

TEST(FileKind, FindsTheRootAtAnyDepth) {
  for (const char* root : {"", "m/", "a b/caf\xc3\xa9/", "__MACOSX/"}) {
    const Identity identity =
        identifyBytes(zipOf(model(root, {"__MACOSX/m/._data.pkl", "x/"})));
    EXPECT_TRUE(identity.loadable) << root;
    EXPECT_EQ(identity.root, root);
    EXPECT_EQ(identity.records.size(), 4);
    EXPECT_NE(identity.find("code/__torch__.py"), nullptr);
  }
}

TEST(FileKind, IsNotMisledByExtraFiles) {
  const Identity identity = identifyBytes(zipOf(model(
      "m/",
      model("m/extra/", {"m/extra/archive_format", "m/extra/model.json"}))));
  EXPECT_EQ(identity.kind, FileKind::TorchScript);
  EXPECT_EQ(identity.root, "m/");
}

TEST(FileKind, NamesTheMissingRecord) {
  const std::vector<std::string> lacking = {
      "data.pkl", "code folder", "constants.pkl", "version"};
  for (size_t i = 0; i < lacking.size(); ++i) {
    auto names = model("m/");
    names.erase(names.begin() + i);
    const Identity identity = identifyBytes(zipOf(names));
    EXPECT_EQ(identity.kind, FileKind::IncompleteArchive);
    EXPECT_NE(identity.name.find(lacking[i]), std::string::npos)
        << identity.name;
  }
}

TEST(FileKind, EveryPrefixOfAnArchiveIsCutOff) {
  const std::string zip = zipOf(model("m/"), true);
  for (size_t size = 1; size < zip.size(); ++size) {
    ASSERT_EQ(identifyBytes(zip.substr(0, size)).kind, FileKind::Truncated)
        << size;
  }
}

TEST(FileKind, ASafetensorsLengthIsNoMagicNumber) {
  for (const uint64_t length : {0x0280, 0x8b1f, 0x120808, 0x3c}) {
    EXPECT_EQ(
        identifyBytes(number(length, 8) + "{\"w\":").kind,
        FileKind::Safetensors);
  }
}

TEST(FileKind, ASourceThatGivesNothingIsUnreadable) {
  const auto read = [](uint64_t, void*, size_t) { return size_t{0}; };
  EXPECT_EQ(identify({1000, read}).kind, FileKind::Unreadable);
}

TEST(FileKind, IdsAreDistinct) {
  std::set<std::string> ids;
  for (int kind = 0; kind <= static_cast<int>(FileKind::Unreadable); ++kind) {
    EXPECT_TRUE(ids.insert(fileKindId(static_cast<FileKind>(kind))).second)
        << kind;
  }
}

TEST(FileKind, SurvivesMutations) {
  std::mt19937 random(1);
  std::set<bool> outcomes;
  for (int i = 0; i < 10000; ++i) {
    outcomes.insert(
        checkFileKind(mutate(zipOf(model("m/"), i % 2 == 0), random)));
  }
  EXPECT_EQ(outcomes.size(), 2);
}

} // namespace
} // namespace test
} // namespace compat
} // namespace jit
} // namespace torch
