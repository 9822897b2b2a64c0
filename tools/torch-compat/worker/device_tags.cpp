#include <tools/torch-compat/worker/device_tags.h>

#include <tools/torch-compat/system/text.h>
#include <torch/csrc/jit/compat/format/pickle.h>
#include <torch/csrc/jit/compat/format/pickle_tree.h>

#include <algorithm>
#include <set>
#include <utility>

namespace torch_compat {
namespace {

using torch::jit::compat::PickleOp;
using torch::jit::compat::PickleOpcode;
using torch::jit::compat::PickleScanner;
using torch::jit::compat::PickleTree;

// "data/" for data.pkl. Empty for a record that describes no tensors.
std::string storageFolder(const std::string& record) {
  return record == "data.pkl" || record == "constants.pkl"
      ? record.substr(0, record.find('.')) + "/"
      : "";
}

struct Tag {
  std::string key;
  std::string device;
  size_t offset; // Of the opcode that gives the device.
};

std::vector<Tag> readTags(const char* data, size_t size) {
  const PickleTree tree(data, size);
  std::vector<Tag> tags;
  for (const auto& id : tree.persistentIds()) {
    const auto fields = tree.items(tree.items(id)[0]);
    tags.push_back(
        {tree.toString(fields[2]), tree.toString(fields[3]), fields[3].offset});
  }
  return tags;
}

// A pickle spells out "cpu" once and then refers to it, from tags and from
// ordinary strings alike. So every reference to a changed string is spelled
// out too.
std::string replaceStrings(
    const char* data,
    size_t size,
    const std::map<size_t, std::string>& by_offset) {
  std::string pickle;
  std::map<int64_t, std::string> displaced_by_memo;
  PickleScanner scanner(data, size);
  for (PickleOp op, previous; scanner.next(op); previous = op) {
    const bool is_put = op.opcode == PickleOpcode::BinPut ||
        op.opcode == PickleOpcode::LongBinPut;
    const bool is_get = op.opcode == PickleOpcode::BinGet ||
        op.opcode == PickleOpcode::LongBinGet;
    if (is_put && by_offset.count(previous.offset) != 0) {
      displaced_by_memo[op.number] = previous.str();
    }
    if (by_offset.count(op.offset) != 0) {
      torch::jit::compat::appendString(pickle, by_offset.at(op.offset));
    } else if (is_get && displaced_by_memo.count(op.number) != 0) {
      torch::jit::compat::appendString(pickle, displaced_by_memo[op.number]);
    } else {
      pickle.append(data + op.offset, op.size);
    }
  }
  return pickle;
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
    for (const Tag& tag : readTags(static_cast<const char*>(data), size)) {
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
  std::map<size_t, std::string> by_offset;
  for (const Tag& tag : readTags(data, size)) {
    by_offset[tag.offset] = by_record.at(folder + tag.key);
  }
  return replaceStrings(data, size, by_offset);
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

} // namespace torch_compat
