#pragma once

// The records of a .pt2, in any of the three layouts that PyTorch has written.

#include <torch/csrc/jit/compat/format/file_kind.h>
#include <torch/csrc/jit/compat/pt2/dtypes.h>
#include <torch/csrc/jit/compat/pt2/program.h>

#include <functional>
#include <map>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {

// Gives the bytes of a compressed record, which only a file that was zipped
// again has.
using Inflate = std::function<std::string(const ZipEntry& record)>;

// A record of the file itself, or bytes in memory.
struct Bytes {
  ZipEntry record;
  std::shared_ptr<const std::string> held;

  uint64_t size() const {
    return held ? held->size() : record.size;
  }
};

struct StoredTensor {
  Bytes storage;
  const Dtype* dtype = nullptr;
  std::vector<int64_t> sizes;
  std::vector<int64_t> strides;
  int64_t offset = 0;
  bool requires_grad = false;
  std::string device;
  Role::Kind kind = Role::Kind::Constant;
};

// Throws FormatError unless all its elements lie in its storage.
void checkBounds(const StoredTensor& tensor, const std::string& name);

// The identity and the source must outlive it.
class Package {
 public:
  Package(const Identity& identity, const ByteSource& source, Inflate inflate);

  Program program() const;

  // Parameters, buffers and constants, by their dotted names.
  std::map<std::string, StoredTensor> tensors() const;

  // The record with the sample inputs. Null if there are none.
  const ZipEntry* samples() const;

  // Verifies the checksum.
  std::string read(const Bytes& bytes) const;

  // The records of a zip file that is itself a record, without their root.
  std::map<std::string, Bytes> recordsIn(const ZipEntry& nested) const;

 private:
  const ZipEntry* find(const std::string& name) const;
  const ZipEntry& require(const std::string& name) const;
  std::string readJson(const std::string& name) const;
  void addIndexed(const std::string& kind, std::map<std::string, StoredTensor>&)
      const;

  const ByteSource& source_;
  Inflate inflate_;
  std::unordered_map<std::string, const ZipEntry*> records_;
  std::string model_; // Empty in the layout of 2.7 and earlier.
};

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
