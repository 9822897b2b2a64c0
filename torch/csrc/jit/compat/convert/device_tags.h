#pragma once

#include <torch/csrc/jit/compat/format/file_kind.h>

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace torch {
namespace jit {
namespace compat {

// Carries each tensor's device across a load onto the CPU and a save. The
// runtime numbers the records anew, but writes each from the memory that it
// was read into, so addresses tell which is which.
class DeviceTags {
 public:
  // `archive` must outlive this.
  explicit DeviceTags(const Identity& archive) : archive_(archive) {}

  // Each takes every record of its archive, in the runtime's order.
  void recordRead(const std::string& name, const void* data, size_t size);
  void recordWritten(const std::string& name, const void* data, size_t size);

  // The storage that was read to `before` now lies at `after`.
  void recordReplaced(const void* before, const void* after, size_t size);

  // Every storage, but those on the CPU whose address `stays` accepts.
  void moveTo(
      const std::string& device,
      const std::function<bool(const void*)>& stays);

  std::vector<std::string> devices() const;

  // Of the storage at that address. Empty unless it was read from the archive.
  std::string deviceAt(const void* address) const;

  // Whether this record is a pickle that has to go through restore().
  bool needsRestoring(const std::string& name) const;
  std::string restore(const std::string& name, const char* data, size_t size);

  // Why the saved archive's devices cannot be trusted. Empty if they can.
  std::string problem() const;

 private:
  struct Storage {
    std::string record; // "data/3"
    std::string device;
    const void* address = nullptr;
    size_t size = 0;
    bool claimed = false;
  };

  void assignDevices(const std::string& folder);

  const Identity& archive_;
  std::vector<Storage> read_;
  std::map<std::string, size_t> read_by_record_;
  std::map<const void*, size_t> read_by_address_;
  std::vector<Storage> written_; // Since the last pickle.
  std::string unreadable_;
};

} // namespace compat
} // namespace jit
} // namespace torch
