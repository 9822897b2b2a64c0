#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace torch_compat {

// A 64-bit program or library on disk, read without loading it. Anything else,
// a missing or cut-off file included, is not valid() and has no contents.
class ElfFile {
 public:
  explicit ElfFile(const std::string& path);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  bool valid() const {
    return valid_;
  }

  // The libraries that the dynamic loader brings in with it.
  std::vector<std::string> needed() const;
  std::string soname() const;

  // The first `size` bytes of the hash table of its exported names.
  std::string symbolHash(size_t size) const;

  // The offset of `bytes` at or after `from`, or std::string::npos.
  size_t find(const std::string& bytes, size_t from = 0) const;
  std::string stringAt(uint64_t offset) const;

 private:
  struct Segment {
    uint64_t address;
    uint64_t offset;
    uint64_t size;
  };

  template <typename T>
  bool readAt(uint64_t offset, T& value) const;
  bool readSegments();
  std::vector<uint64_t> dynamicValues(int64_t tag) const;
  std::vector<std::string> dynamicStrings(int64_t tag) const;
  uint64_t offsetOfTable(int64_t tag) const;

  const char* data_ = nullptr;
  size_t size_ = 0;
  bool valid_ = false;
  std::vector<Segment> loaded_;
  Segment dynamic_ = {};
};

} // namespace torch_compat
