#include <torch/csrc/jit/compat/convert/device_tags.h>

#include <torch/csrc/jit/compat/format/storages.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <algorithm>
#include <set>
#include <utility>

namespace torch {
namespace jit {
namespace compat {
namespace {

// "data/" for data.pkl. Empty for a record that describes no tensors.
std::string storageFolder(const std::string& record) {
  return record == "data.pkl" || record == "constants.pkl"
      ? record.substr(0, record.find('.')) + "/"
      : "";
}

} // namespace

void DeviceTags::recordRead(
    const std::string& name,
    const void* data,
    size_t size) {
  const auto known = read_by_record_.find(name);
  if (known != read_by_record_.end()) {
    read_[known->second].address = data;
    read_[known->second].size = size;
    read_by_address_[data] = known->second;
  }
  const std::string folder = storageFolder(name);
  if (folder.empty()) {
    return;
  }
  try {
    for (const PickledStorage& tag :
         storagesIn(static_cast<const char*>(data), size)) {
      if (read_by_record_.emplace(folder + tag.key, read_.size()).second) {
        read_.push_back({folder + tag.key, tag.device});
      }
    }
  } catch (const std::runtime_error& error) {
    // The runtime may still read it, and only a save needs the devices.
    unreadable_ = name + " cannot be searched for them (" + error.what() + ")";
  }
}

void DeviceTags::recordWritten(
    const std::string& name,
    const void* data,
    size_t size) {
  if (startsWith(name, "data/") || startsWith(name, "constants/")) {
    written_.push_back({name, "", data, size});
  }
}

void DeviceTags::recordReplaced(
    const void* before,
    const void* after,
    size_t size) {
  const auto known = read_by_address_.find(before);
  if (known != read_by_address_.end() && size > 0) {
    const size_t index = known->second;
    read_by_address_.erase(known);
    read_by_address_[after] = index;
    read_[index].address = after;
    read_[index].size = size;
  }
}

void DeviceTags::moveTo(
    const std::string& device,
    const std::function<bool(const void*)>& stays) {
  for (Storage& storage : read_) {
    if (storage.device != "cpu" || !stays(storage.address)) {
      storage.device = device;
    }
  }
}

std::vector<std::string> DeviceTags::devices() const {
  std::set<std::string> names;
  for (const Storage& storage : read_) {
    names.insert(storage.device);
  }
  return {names.begin(), names.end()};
}

std::string DeviceTags::deviceAt(const void* address) const {
  const auto known = read_by_address_.find(address);
  return address == nullptr || known == read_by_address_.end()
      ? ""
      : read_[known->second].device;
}

bool DeviceTags::needsRestoring(const std::string& name) const {
  return !storageFolder(name).empty() &&
      std::any_of(read_.begin(), read_.end(), [](const Storage& storage) {
        return storage.device != "cpu";
      });
}

void DeviceTags::assignDevices(const std::string& folder) {
  const auto claim = [](Storage& original, Storage& copy) {
    original.claimed = true;
    copy.device = original.device;
  };
  for (Storage& copy : written_) {
    const auto known = read_by_address_.find(copy.address);
    if (copy.size > 0 && known != read_by_address_.end() &&
        read_[known->second].size == copy.size) {
      claim(read_[known->second], copy);
    }
  }
  // Empty tensors have no address, and __getstate__ may make its tensors anew.
  // Both keep their size and their order.
  const std::vector<std::string> all = devices();
  for (Storage& copy : written_) {
    for (size_t i = 0; i < read_.size() && copy.device.empty(); ++i) {
      if (!read_[i].claimed && read_[i].size == copy.size &&
          startsWith(read_[i].record, folder)) {
        claim(read_[i], copy);
      }
    }
    if (copy.device.empty()) {
      copy.device = all.size() == 1 ? all[0] : "cpu";
    }
  }
}

std::string DeviceTags::restore(
    const std::string& name,
    const char* data,
    size_t size) {
  const std::string folder = storageFolder(name);
  assignDevices(folder);
  std::map<std::string, std::string> by_record;
  for (const Storage& copy : std::exchange(written_, {})) {
    by_record[copy.record] = copy.device;
  }
  return withDevices(data, size, [&](const std::string& key) {
    return by_record.at(folder + key);
  });
}

std::string DeviceTags::problem() const {
  if (!unreadable_.empty() || devices().size() < 2) {
    return unreadable_;
  }
  // The runtime merges equal constants, and on the CPU they all look alike.
  using Content = std::pair<size_t, uint32_t>;
  std::map<Content, std::set<std::string>> before;
  std::map<Content, std::set<std::string>> after;
  for (const Storage& storage : read_) {
    const auto* entry = startsWith(storage.record, "constants/")
        ? archive_.find(storage.record)
        : nullptr;
    if (entry != nullptr) {
      before[{storage.size, entry->crc32}].insert(storage.device);
      if (storage.claimed) {
        after[{storage.size, entry->crc32}].insert(storage.device);
      }
    }
  }
  for (const auto& kept : after) {
    const std::set<std::string>& all = before[kept.first];
    if (kept.second != all) {
      return "its code has the same constant on " +
          join({all.begin(), all.end()}, " and ") +
          ", and saving merges them into one";
    }
  }
  return "";
}

} // namespace compat
} // namespace jit
} // namespace torch
