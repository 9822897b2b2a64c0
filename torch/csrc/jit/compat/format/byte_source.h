#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <istream>

namespace torch {
namespace jit {
namespace compat {

// Random access to a file, a stream or a buffer. `read` returns how many bytes
// it gave, and is never asked for any beyond `size`.
struct ByteSource {
  uint64_t size;
  std::function<size_t(uint64_t pos, void* buf, size_t n)> read;
};

// The memory must outlive the source.
inline ByteSource memorySource(const char* data, size_t size) {
  return {size, [data](uint64_t pos, void* buf, size_t n) {
            std::copy_n(data + pos, n, static_cast<char*>(buf));
            return n;
          }};
}

// So must the stream.
inline ByteSource streamSource(std::istream& in, uint64_t size) {
  return {size, [&in](uint64_t pos, void* buf, size_t n) {
            in.clear();
            in.seekg(pos);
            in.read(static_cast<char*>(buf), n);
            return static_cast<size_t>(in.gcount());
          }};
}

// An unsigned little-endian number of up to eight bytes.
inline uint64_t readLittleEndian(const char* data, size_t width) {
  uint64_t value = 0;
  for (size_t i = 0; i < width; ++i) {
    value |= uint64_t{static_cast<unsigned char>(data[i])} << (8 * i);
  }
  return value;
}

} // namespace compat
} // namespace jit
} // namespace torch
