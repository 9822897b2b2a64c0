#pragma once

// The storages of the tensors in data.pkl or constants.pkl.

#include <functional>
#include <string>
#include <vector>

namespace torch {
namespace jit {
namespace compat {

struct PickledStorage {
  std::string key; // The name of its record, without the folder.
  std::string device; // "cuda:0"
  size_t device_offset; // Of the opcode that gives the device.
};

// One for each time that the pickle names one. Throws FormatError and
// LimitError.
std::vector<PickledStorage> storagesIn(const char* data, size_t size);

// A copy of the pickle, in which each storage has the device that `device_of`
// gives for its key.
std::string withDevices(
    const char* data,
    size_t size,
    const std::function<std::string(const std::string& key)>& device_of);

} // namespace compat
} // namespace jit
} // namespace torch
