#pragma once

// The runtime unpickles a debug record only to format an error, and most are
// never read. So it gets the stored record in a wrapper, and a hook on its
// unpickler translates that when the time comes.

#include <torch/csrc/jit/compat/format/debug_records.h>

namespace torch {
namespace jit {
namespace compat {

std::string deferDebugRecord(
    const std::string& stored,
    const std::vector<TextEdit>& edits);

// False for any other pickle.
bool unwrapDebugRecord(const char* data, size_t size, std::string& record);

} // namespace compat
} // namespace jit
} // namespace torch
