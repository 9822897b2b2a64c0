#include <torch/csrc/jit/compat/pt2/saved_values.h>

#include <torch/csrc/jit/compat/format/identify.h>
#include <torch/csrc/jit/compat/format/pickle_tree.h>
#include <torch/csrc/jit/compat/pt2/script.h>
#include <torch/csrc/jit/compat/support/limits.h>
#include <torch/csrc/jit/compat/support/text.h>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {
namespace {

using PickleKind = PickleValue::Kind;

class SavedReader {
 public:
  SavedReader(
      const std::map<std::string, Bytes>& records,
      const std::string& pickle)
      : records_(records), tree_(pickle.data(), pickle.size()) {}

  SavedValue root() {
    return read(tree_.root(), "", 0);
  }

 private:
  SavedValue read(
      const PickleValue& value,
      const std::string& key,
      size_t depth) {
    if (depth > kMaxProgramNesting || ++count_ > kMaxProgramNodes) {
      throw LimitError("its stored values are too many or nested too deeply");
    }
    SavedValue saved;
    saved.key = key;
    if (value.kind == PickleKind::Bool) {
      saved.type = Type::Bool;
      saved.text = value.payload != 0 ? "True" : "False";
    } else if (value.kind == PickleKind::Int) {
      saved.type = Type::Int;
      saved.text = std::to_string(value.payload);
    } else if (value.kind == PickleKind::Float) {
      saved.type = Type::Float;
      saved.text = floatLiteral(tree_.toFloat(value));
    } else if (value.kind == PickleKind::String) {
      saved.type = Type::String;
      saved.text = tree_.toString(value);
    } else if (
        value.kind == PickleKind::Tuple || value.kind == PickleKind::List) {
      saved.type = Type::List;
      saved.is_tuple = value.kind == PickleKind::Tuple;
      for (const PickleValue& item : tree_.items(value)) {
        saved.items.push_back(read(item, "", depth + 1));
      }
    } else if (value.kind == PickleKind::Dict) {
      addPairs(saved, tree_.items(value), 0, depth);
    } else if (value.kind == PickleKind::Object) {
      return object(tree_.items(value), key, depth + 1);
    } else if (
        value.kind != PickleKind::None && value.kind != PickleKind::Global) {
      refuseStoredObject(key);
    }
    return saved;
  }

  // A state that follows the pairs, such as a state_dict's versions, is left.
  void addPairs(
      SavedValue& saved,
      PickleTree::Items items,
      size_t first,
      size_t depth) {
    saved.type = Type::List;
    saved.has_keys = true;
    for (size_t i = first; i + 1 < items.size(); i += 2) {
      saved.items.push_back(
          read(items[i + 1], read(items[i], "", depth + 1).text, depth + 1));
    }
  }

  SavedValue object(
      PickleTree::Items parts,
      const std::string& key,
      size_t depth) {
    const std::string callee = tree_.toString(parts[0]);
    const auto arguments = tree_.items(parts[1]);
    SavedValue saved;
    if (startsWith(callee, "torch._utils\n_rebuild_parameter")) {
      saved = read(arguments[0], key, depth);
      saved.tensor.requires_grad = arguments[1].payload != 0;
      saved.tensor.kind = Role::Kind::Parameter;
    } else if (
        callee == "torch._tensor\n_rebuild_from_type_v2" &&
        tree_.toString(arguments[1]) == "torch\nTensor") {
      // A plain tensor with attributes, as nn.Buffer makes one.
      saved =
          tensor(tree_.toString(arguments[0]), tree_.items(arguments[2]), key);
    } else if (callee == "torch\ndevice") {
      // Like a dtype or a class, it reads as None. A cache stores all three.
    } else if (startsWith(callee, "torch.") || startsWith(callee, "torch\n")) {
      saved = tensor(callee, arguments, key);
    } else if (startsWith(callee, "collections\n")) {
      addPairs(saved, parts, 2, depth);
    } else {
      // A dataclass has a state, and a named tuple has arguments.
      saved = read(parts[parts.size() - 1], key, depth);
    }
    saved.key = key;
    return saved;
  }

  std::vector<int64_t> integers(const PickleValue& tuple) const {
    std::vector<int64_t> numbers;
    for (const PickleValue& item : tree_.items(tuple)) {
      numbers.push_back(tree_.toInt(item));
    }
    return numbers;
  }

  // From (storage, offset, sizes, strides, requires_grad, hooks), and for newer
  // dtypes the dtype. One more argument would be the conjugate or negative bit.
  SavedValue tensor(
      const std::string& callee,
      PickleTree::Items arguments,
      const std::string& key) const {
    const bool names_dtype = callee == "torch._utils\n_rebuild_tensor_v3";
    if ((!names_dtype && callee != "torch._utils\n_rebuild_tensor_v2") ||
        arguments.size() != (names_dtype ? 7 : 6)) {
      refuseStoredObject(key);
    }
    const auto storage = tree_.items(tree_.items(arguments[0])[0]);
    const auto record = records_.find("data/" + tree_.toString(storage[2]));
    if (record == records_.end()) {
      throw FormatError("it lacks the bytes of " + excerpt(key));
    }
    SavedValue saved;
    saved.type = Type::Tensor;
    saved.tensor = {
        record->second,
        &dtypeInPickle(tree_.toString(names_dtype ? arguments[6] : storage[1])),
        integers(arguments[2]),
        integers(arguments[3]),
        tree_.toInt(arguments[1]),
        arguments[4].payload != 0,
        tree_.toString(storage[3])};
    checkBounds(saved.tensor, key);
    return saved;
  }

  const std::map<std::string, Bytes>& records_;
  const PickleTree tree_;
  size_t count_ = 0;
};

} // namespace

SavedValue readSaved(const Package& package, const ZipEntry& record) {
  const std::map<std::string, Bytes> records = package.recordsIn(record);
  if (records.count("data.pkl") == 0) {
    throw FormatError(excerpt(record.name) + " is no file of torch.save");
  }
  const std::string pickle = package.read(records.at("data.pkl"));
  return SavedReader(records, pickle).root();
}

void refuseStoredObject(const std::string& name) {
  throw Unsupported(
      "the model holds " + excerpt(name) +
      " as a pickled tensor subclass or another object that is no plain, dense "
      "tensor. Store it as plain tensors and export the model again. For a "
      "subclass, torchao.utils.unwrap_tensor_subclass does that.");
}

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
