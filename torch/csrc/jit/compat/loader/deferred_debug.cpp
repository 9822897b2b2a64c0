#include <torch/csrc/jit/compat/loader/deferred_debug.h>

#include <algorithm>
#include <cstring>

namespace torch {
namespace jit {
namespace compat {
namespace {

// Followed by the edits and the stored record. No pickle starts with a zero.
struct Wrapper {
  char magic[16];
  size_t edit_count;
};
constexpr char kWrapperMagic[16] = "\0compat debug";

std::string translateWrapped(const char* data, size_t size) {
  Wrapper wrapper{};
  std::memcpy(&wrapper, data, sizeof(wrapper));
  if (wrapper.edit_count > (size - sizeof(wrapper)) / sizeof(TextEdit)) {
    return emptyDebugRecord();
  }
  std::vector<TextEdit> edits(wrapper.edit_count);
  const size_t edit_bytes = edits.size() * sizeof(TextEdit);
  std::copy_n(
      data + sizeof(wrapper),
      edit_bytes,
      reinterpret_cast<char*>(edits.data()));
  const size_t start = sizeof(wrapper) + edit_bytes;
  try {
    return translateDebugRecord(data + start, size - start, edits);
  } catch (const std::exception&) {
    return emptyDebugRecord(); // We are inside what(), which must not throw.
  }
}

} // namespace

std::string deferDebugRecord(
    const std::string& stored,
    const std::vector<TextEdit>& edits) {
  Wrapper wrapper = {{}, edits.size()};
  std::memcpy(wrapper.magic, kWrapperMagic, sizeof(kWrapperMagic));
  std::string wrapped(reinterpret_cast<const char*>(&wrapper), sizeof(wrapper));
  wrapped.append(
      reinterpret_cast<const char*>(edits.data()),
      edits.size() * sizeof(TextEdit));
  wrapped += stored;
  return wrapped;
}

bool unwrapDebugRecord(const char* data, size_t size, std::string& record) {
  if (size < sizeof(Wrapper) ||
      std::memcmp(data, kWrapperMagic, sizeof(kWrapperMagic)) != 0) {
    return false;
  }
  record = translateWrapped(data, size);
  return true;
}

} // namespace compat
} // namespace jit
} // namespace torch
