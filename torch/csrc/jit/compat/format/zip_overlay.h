#pragma once

// A zip file that consists of another one's bytes and a new directory. It can
// give entries other names, leave them out and add new ones, without a copy.

#include <torch/csrc/jit/compat/format/zip_directory.h>

#include <string>

namespace torch {
namespace jit {
namespace compat {

class ZipOverlay {
 public:
  explicit ZipOverlay(ByteSource original) : original_(std::move(original)) {}

  // For an entry whose header lies in the original.
  void add(const std::string& name, const ZipEntry& entry);
  void add(const std::string& name, const std::string& content);

  // Valid while the original is.
  ByteSource finish() const;

 private:
  ByteSource original_;
  std::string contents_;
  std::string directory_;
  uint64_t count_ = 0;
};

} // namespace compat
} // namespace jit
} // namespace torch
