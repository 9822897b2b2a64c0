#include <torch/csrc/jit/compat/loader/stored_tensors.h>

#include <torch/csrc/jit/compat/format/pickle.h>
#include <torch/csrc/jit/compat/format/pickle_tree.h>
#include <torch/csrc/jit/compat/support/limits.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <ATen/Functions.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

constexpr char kDenseRebuilder[] = "torch._utils\n_rebuild_tensor_v2";
constexpr char kSparseRebuilder[] = "torch._utils\n_rebuild_sparse_tensor";

// A tensor becomes (dense tensor, bits, mark), or (name, sparse parts, mark).
constexpr char kTensorMark[] = "libtorch-compat\ntensor in parts";
constexpr int64_t kConjugateBit = 1;
constexpr int64_t kNegativeBit = 2;

// For a global such as "torch\nUInt16Storage". Empty if the runtime has it.
std::string missingDtypeOf(const std::string& global) {
  const std::string module = "torch\n";
  const std::string suffix = "Storage";
  if (!startsWith(global, module) || !endsWith(global, suffix)) {
    return "";
  }
  const std::string name = global.substr(
      module.size(), global.size() - module.size() - suffix.size());
  for (int i = 0; i < static_cast<int>(at::ScalarType::Undefined); ++i) {
    if (name == c10::toString(static_cast<at::ScalarType>(i))) {
      return "";
    }
  }
  return "torch." + toLower(name);
}

// The seventh argument, if there is one, is a dictionary such as {"neg": True},
// within the call that restores its type.
int64_t bitsOf(const PickleTree& tree, const PickleTree::Items& arguments) {
  int64_t bits = 0;
  if (arguments.size() > 6) {
    const auto items = tree.items(
        arguments[6].kind == PickleValue::Kind::Dict
            ? arguments[6]
            : tree.items(tree.items(arguments[6])[1])[0]);
    for (size_t i = 0; i < items.size(); i += 2) {
      const std::string key = tree.toString(items[i]);
      if (items[i + 1].payload != 0) {
        bits |= key == "conj" ? kConjugateBit : 0;
        bits |= key == "neg" ? kNegativeBit : 0;
      }
    }
  }
  return bits;
}

// What replaces the Reduce opcode at each offset.
std::map<size_t, std::string> planParts(
    const std::string& pickle,
    UnusualTensors& found) {
  std::map<size_t, std::string> endings;
  std::map<std::string, int64_t> bits_by_storage;
  const PickleTree tree(pickle.data(), pickle.size());
  for (const PickleValue& call : tree.calls()) {
    const auto parts = tree.items(call);
    const std::string callee = parts[0].kind == PickleValue::Kind::Global
        ? tree.toString(parts[0])
        : "";
    if (callee == kDenseRebuilder) {
      const auto arguments = tree.items(parts[1]);
      const int64_t bits = bitsOf(tree, arguments);
      const auto storage = tree.items(tree.items(arguments[0])[0]);
      const auto first =
          bits_by_storage.emplace(tree.toString(storage[2]), bits).first;
      found.shares_across_bits |= first->second != bits;
      if (bits != 0) {
        found.has_bits = true;
        appendOpcode(endings[call.offset], PickleOpcode::Reduce);
        appendInt(endings[call.offset], bits);
      }
    } else if (callee == kSparseRebuilder) {
      // Exporters store no other layouts than these two.
      const bool is_coo = tree.toInt(tree.items(parts[1])[0]) ==
          static_cast<int64_t>(at::kSparse);
      if (!is_coo && runtimeLacks(kStoredCsrSince)) {
        found.missing_layout = "torch.sparse_csr";
      } else if (runtimeLacks(kStoredSparseSince)) {
        found.has_sparse = true;
        endings[call.offset] = "";
      }
    }
  }
  for (auto& ending : endings) {
    appendString(ending.second, kTensorMark);
    appendOpcode(ending.second, PickleOpcode::Tuple3);
  }
  return endings;
}

// From (layout, size, requires_grad, indices, values, hooks).
at::Tensor sparseFrom(const std::vector<IValue>& parts) {
  const at::Tensor values = parts.at(4).toTensor().detach();
  return at::sparse_coo_tensor(
             parts.at(3).toTensor(),
             values,
             fmap(
                 elementsOf(parts.at(1)),
                 [](const IValue& size) { return size.toInt(); }),
             values.options().layout(at::kSparse))
      .set_requires_grad(parts.at(2).toBool());
}

} // namespace

std::vector<IValue> elementsOf(const IValue& sequence) {
  if (sequence.isTuple()) {
    const auto tuple = sequence.toTuple();
    return std::vector<IValue>(tuple->elements()); // Another type from 1.11 on.
  }
  return sequence.toList().vec();
}

UnusualTensors takeTensorsApart(std::string& pickle) {
  // Most pickles need no more than this one pass.
  UnusualTensors found;
  bool worth_reading = false;
  PickleScanner scanner(pickle.data(), pickle.size());
  for (PickleOp op; scanner.next(op);) {
    if (op.opcode == PickleOpcode::Global) {
      worth_reading |= op.str() == kSparseRebuilder;
      const std::string dtype = missingDtypeOf(op.str());
      if (!dtype.empty()) {
        found.missing_dtypes.push_back(dtype);
      }
    } else if (op.opcode == PickleOpcode::BinUnicode && op.text_size <= 4) {
      worth_reading |= op.str() == "conj" || op.str() == "neg";
    }
  }
  if (!worth_reading || !runtimeLacks(kStoredTensorBitsSince)) {
    return found;
  }

  const std::map<size_t, std::string> endings = planParts(pickle, found);
  const auto edit = [&](const PickleOp& op, const PickleOp&, std::string& out) {
    const auto ending = endings.find(op.offset);
    if (ending != endings.end()) {
      out += ending->second;
      return true;
    }
    if (found.has_sparse && op.opcode == PickleOpcode::Global &&
        op.str() == kSparseRebuilder) {
      appendString(out, op.str());
      return true;
    }
    return false;
  };
  pickle = rewritePickle(pickle.data(), pickle.size(), edit);
  return found;
}

// Runtimes from 1.10 on have the bits, but lose them when they save. The whole
// storage is resolved, so that views with the same bits still share it.
at::Tensor TensorAssembler::resolveBits(
    const at::Tensor& stored,
    int64_t bits) {
  const at::Storage& storage = stored.storage();
  auto& known = storages_[{storage.unsafeGetStorageImpl(), bits}];
  if (!known.first.defined()) {
    const auto count =
        static_cast<int64_t>(storage.nbytes() / stored.element_size());
    at::Tensor all = stored.detach().as_strided({count}, {1}, 0);
    all = (bits & kConjugateBit) != 0 ? all.conj() : all;
    all = (bits & kNegativeBit) != 0 ? all.neg() : all;
    known = {stored, at::empty({count}, stored.options()).copy_(all)};
  }
  return at::empty({0}, stored.options())
      .set_(
          known.second.storage(),
          stored.storage_offset(),
          stored.sizes(),
          stored.strides())
      .set_requires_grad(stored.requires_grad());
}

IValue TensorAssembler::assemble(const IValue& value, size_t depth) {
  if (depth > kMaxPickleNesting) {
    return value;
  }
  if (value.isGenericDict()) {
    for (const auto& entry : value.toGenericDict()) {
      entry.setValue(assemble(entry.value(), depth + 1));
    }
  } else if (value.isList()) {
    const auto list = value.toList();
    for (size_t i = 0; i < list.size(); ++i) {
      list.set(i, assemble(list.get(i), depth + 1));
    }
  } else if (value.isTuple()) {
    auto& known = tuples_[value.toTuple().get()];
    if (known.first.isNone()) {
      std::vector<IValue> items = elementsOf(value);
      for (IValue& item : items) {
        item = assemble(item, depth + 1);
      }
      known.first = value;
      if (items.size() != 3 || !items[2].isString() ||
          items[2].toStringRef() != kTensorMark) {
        known.second = c10::ivalue::Tuple::create(std::move(items));
      } else if (items[0].isTensor()) {
        known.second = resolveBits(items[0].toTensor(), items[1].toInt());
      } else {
        known.second = sparseFrom(elementsOf(items[1]));
      }
    }
    return known.second;
  }
  return value;
}

} // namespace compat
} // namespace jit
} // namespace torch
