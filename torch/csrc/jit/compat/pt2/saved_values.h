#pragma once

// What torch.save wrote into a record of a .pt2: the sample inputs, and before
// PyTorch 2.9 the weights. Nothing that the pickle names is called.

#include <torch/csrc/jit/compat/pt2/package.h>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {

struct SavedValue {
  Type type = Type::None; // A List stands for any container.
  std::string key; // In the container, if that has keys.
  std::string text; // A String, or a number as Python reads it.
  StoredTensor tensor;
  bool has_keys = false;
  bool is_tuple = false;
  std::vector<SavedValue> items;
};

SavedValue readSaved(const Package& package, const ZipEntry& record);

[[noreturn]] void refuseStoredObject(const std::string& name);

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
