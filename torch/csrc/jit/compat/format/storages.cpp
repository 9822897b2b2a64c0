#include <torch/csrc/jit/compat/format/storages.h>

#include <torch/csrc/jit/compat/format/pickle.h>
#include <torch/csrc/jit/compat/format/pickle_tree.h>

#include <map>

namespace torch {
namespace jit {
namespace compat {

std::vector<PickledStorage> storagesIn(const char* data, size_t size) {
  const PickleTree tree(data, size);
  std::vector<PickledStorage> storages;
  for (const PickleValue& id : tree.persistentIds()) {
    const auto fields = tree.items(tree.items(id)[0]);
    storages.push_back(
        {tree.toString(fields[2]), tree.toString(fields[3]), fields[3].offset});
  }
  return storages;
}

std::string withDevices(
    const char* data,
    size_t size,
    const std::function<std::string(const std::string& key)>& device_of) {
  std::map<size_t, std::string> by_offset;
  for (const PickledStorage& storage : storagesIn(data, size)) {
    by_offset[storage.device_offset] = device_of(storage.key);
  }
  // A pickle spells out "cpu" once and then refers to it, from storages and
  // from ordinary strings alike. So each reference to a string that changes is
  // spelled out too.
  const auto edit = [&](const PickleOp& op,
                        const PickleOp& value,
                        std::string& out) {
    const auto device = by_offset.find(op.offset);
    if (device == by_offset.end() && by_offset.count(value.offset) == 0) {
      return false;
    }
    appendString(out, device == by_offset.end() ? value.str() : device->second);
    return true;
  };
  return rewritePickle(data, size, edit);
}

} // namespace compat
} // namespace jit
} // namespace torch
