#pragma once

// A .debug_pkl record maps offsets in a code record to the Python source that
// they came from. The runtime unpickles it only while it formats an error,
// inside what(), where any exception ends the process.

#include <cstddef>
#include <string>
#include <vector>

namespace torch {
namespace jit {
namespace compat {

// A change to a code record. The offset is in the original text.
struct TextEdit {
  size_t offset;
  size_t removed;
  size_t inserted;
};

// Whether the record is in the newer of the two formats. Reads a few bytes.
bool hasStringTable(const char* data, size_t size);

// Reads either format and writes the older, with nothing in it that a runtime
// from 1.6 to 1.13 can trip over. Offsets follow the edits, which are sorted
// and do not overlap; inserted text belongs to the entry that covers its
// offset. Throws FormatError and LimitError.
std::string translateDebugRecord(
    const char* data,
    size_t size,
    const std::vector<TextEdit>& edits);

// The line of Python that the code from an offset on comes from.
struct SourceLine {
  size_t code_offset = 0;
  std::string file; // Empty if it is not known.
  long line = 0;
  std::string text;
};

// In the older format. The offsets are sorted.
std::string writeDebugRecord(const std::vector<SourceLine>& lines);

// A record that maps nothing, to use in place of a damaged one.
std::string emptyDebugRecord();

} // namespace compat
} // namespace jit
} // namespace torch
