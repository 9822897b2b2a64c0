#pragma once

// Writes small zip files and debug records for the tests.

#include <torch/csrc/jit/compat/format/debug_records.h>
#include <torch/csrc/jit/compat/format/pickle.h>
#include <torch/csrc/jit/compat/format/pickle_tree.h>
#include <torch/csrc/jit/compat/format/zip_directory.h>

#include <random>
#include <string>
#include <tuple>
#include <vector>

namespace torch {
namespace jit {
namespace compat {
namespace test {

inline std::string number(uint64_t value, size_t width) {
  std::string bytes;
  for (size_t i = 0; i < width; ++i) {
    bytes.push_back(static_cast<char>(value >> (8 * i)));
  }
  return bytes;
}

// A zip file's directory and end, for a place `offset` bytes into the file.
inline std::string zipTail(
    const std::vector<ZipEntry>& entries,
    uint64_t offset,
    bool zip64) {
  const uint64_t wide = 0xffffffff;
  std::string tail;
  for (const ZipEntry& entry : entries) {
    std::string extra = "UT" + number(1, 2) + "x";
    if (zip64) {
      extra += number(1, 2) + number(16, 2) + number(entry.size, 8) +
          number(entry.compressed_size, 8);
    }
    tail += "PK\1\2" + number(0, 4) + number(entry.encrypted, 2) +
        number(entry.method, 2) + number(0, 4) + number(entry.crc32, 4) +
        number(zip64 ? wide : entry.compressed_size, 4) +
        number(zip64 ? wide : entry.size, 4) + number(entry.name.size(), 2) +
        number(extra.size(), 2) + std::string(14, '\0') + entry.name + extra;
  }
  const uint64_t size = tail.size();
  if (zip64) {
    tail += "PK\6\6" + number(44, 8) + std::string(12, '\0') +
        number(entries.size(), 8) + number(entries.size(), 8) +
        number(size, 8) + number(offset, 8);
    tail += "PK\6\7" + number(0, 4) + number(offset + size, 8) + number(1, 4);
    return tail + "PK\5\6" + number(0, 4) + std::string(12, '\xff') +
        number(0, 2);
  }
  return tail + "PK\5\6" + number(0, 4) + number(entries.size(), 2) +
      number(entries.size(), 2) + number(size, 4) + number(offset, 4) +
      number(0, 2);
}

inline std::string zipOf(
    const std::vector<std::string>& names,
    bool zip64 = false) {
  std::vector<ZipEntry> entries;
  entries.reserve(names.size());
  for (const std::string& name : names) {
    entries.push_back({name, 0, 0, kZipStored, false, 0});
  }
  return "PK\3\4" + zipTail(entries, 4, zip64);
}

struct DebugEntry {
  int64_t code_offset;
  std::string text;
  int64_t start;
  int64_t end;

  bool operator==(const DebugEntry& other) const {
    return std::tie(code_offset, text, start, end) ==
        std::tie(other.code_offset, other.text, other.start, other.end);
  }
};

// With a table, each text is stored as one string for each character.
inline std::string debugRecord(
    const std::vector<DebugEntry>& entries,
    bool table) {
  std::string out = "\x80\x02";
  if (table) {
    appendString(out, "FORMAT_WITH_STRING_TABLE");
    out += '(';
    for (int c = 0; c < 128; ++c) {
      appendString(out, std::string(1, c));
    }
    out += 't';
  }
  out += '(';
  for (const DebugEntry& entry : entries) {
    appendInt(out, entry.code_offset);
    if (table) {
      out += "ctorch.jit._pickle\nbuild_intlist\n(](";
      for (const char c : entry.text) {
        appendInt(out, c);
      }
      out += "etR";
      appendInt(out, 'f');
    } else {
      appendString(out, entry.text);
      appendString(out, "f");
    }
    appendInt(out, 1);
    out += '\x87';
    appendInt(out, entry.start);
    appendInt(out, entry.end);
    out += "\x87\x86";
  }
  return out + (table ? "t\x87." : "t.");
}

inline std::vector<DebugEntry> readPlainRecord(const std::string& record) {
  const PickleTree tree(record.data(), record.size());
  std::vector<DebugEntry> entries;
  for (const PickleValue& row : tree.items(tree.root())) {
    const auto range = tree.items(tree.items(row)[1]);
    entries.push_back(
        {tree.toInt(tree.items(row)[0]),
         tree.toString(tree.items(range[0])[0]),
         tree.toInt(range[1]),
         tree.toInt(range[2])});
  }
  return entries;
}

// Changes, drops or repeats a few bytes.
inline std::string mutate(std::string bytes, std::mt19937& random) {
  for (size_t left = 1 + random() % 3; left > 0 && !bytes.empty(); --left) {
    const size_t at = random() % bytes.size();
    switch (random() % 4) {
      case 0:
        bytes.erase(at, 1 + random() % 8);
        break;
      case 1:
        bytes.insert(at, bytes.substr(random() % bytes.size(), 8));
        break;
      case 2:
        bytes[at] = '\xff';
        break;
      default:
        bytes[at] = static_cast<char>(random());
    }
  }
  return bytes;
}

} // namespace test
} // namespace compat
} // namespace jit
} // namespace torch
