#include <torch/csrc/jit/compat/pt2/modules.h>

#include <torch/csrc/jit/compat/format/identify.h>
#include <torch/csrc/jit/compat/format/pickle.h>
#include <torch/csrc/jit/compat/pt2/structures.h>
#include <torch/csrc/jit/compat/support/limits.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {
namespace {

std::string attributeOf(const std::string& object, const std::string& name) {
  return "getattr(" + object + ", " + stringLiteral(name) + ")";
}

std::vector<std::string> namesIn(const std::string& path) {
  if (static_cast<size_t>(std::count(path.begin(), path.end(), '.')) >
      kMaxCodeNesting) {
    throw LimitError(
        "its modules are nested more than " + std::to_string(kMaxCodeNesting) +
        " deep");
  }
  return split(path, '.');
}

bool isReserved(const std::string& name, bool in_root) {
  return name.empty() || name == "training" || (in_root && name == "forward");
}

// A runtime prints a name as it is, be it a keyword or hold a quotation mark.
bool canBeSaved(const std::string& name) {
  const bool is_word =
      !isDigit(name[0]) && std::all_of(name.begin(), name.end(), isInName);
  return is_word ? isIdentifier(name) : stringLiteral(name) == '"' + name + '"';
}

} // namespace

const Modules::Attribute& Modules::attributeNamed(
    size_t module,
    const Attribute& wanted) {
  std::vector<Attribute>& attributes = modules_[module].attributes;
  const auto known =
      modules_[module].by_name.emplace(wanted.name, attributes.size());
  const size_t index = known.first->second;
  if (known.second) {
    attributes.push_back(wanted);
    if (wanted.tensor == nullptr) {
      attributes.back().module = modules_.size();
      modules_.emplace_back();
    }
  }
  return modules_[module].attributes[index];
}

void Modules::addModule(const std::string& path) {
  size_t current = 0;
  for (const std::string& name : namesIn(path)) {
    if (isReserved(name, current == 0) || !canBeSaved(name)) {
      return;
    }
    current = attributeNamed(current, {name, {}, nullptr, 0}).module;
  }
}

Value Modules::add(
    Script& script,
    const Role& role,
    const StoredTensor& tensor) {
  const std::vector<std::string> names = namesIn(role.target);
  size_t current = 0;
  std::string variable = "self";
  for (const std::string& name : names) {
    const bool is_last = &name == &names.back();
    const Attribute& attribute = attributeNamed(
        current, {name, role.kind, is_last ? &tensor : nullptr, 0});
    if (isReserved(name, current == 0) ||
        (attribute.tensor != nullptr) != is_last) {
      break;
    }
    if (is_last) {
      return script.assign(Type::Tensor, attributeOf(variable, name));
    }
    current = attribute.module;
    variable = script.share(Type::None, attributeOf(variable, name)).code;
  }
  throw FormatError(
      "no module can have a tensor named " + excerpt(role.target));
}

std::string Modules::bodyOf(const Module& module) const {
  std::string parameters;
  std::string buffers;
  std::string annotations;
  for (const Attribute& attribute : module.attributes) {
    const std::string name = stringLiteral(attribute.name);
    if (attribute.tensor && attribute.kind != Role::Kind::Constant) {
      (attribute.kind == Role::Kind::Parameter ? parameters : buffers) +=
          name + ", ";
    }
    annotations += "  __annotations__[" + name + "] = " +
        (attribute.tensor
             ? "Tensor"
             : kNamespace + ("." + modules_[attribute.module].type)) +
        "\n";
  }
  return "  __parameters__ = [" + parameters + "]\n  __buffers__ = [" +
      buffers + "]\n  __annotations__ = []\n" + annotations +
      "  training : bool\n";
}

// Modules that look alike share a class, which makes the load quicker.
std::string Modules::classes() {
  std::string code;
  std::unordered_map<std::string, std::string> by_body;
  for (size_t i = modules_.size(); i-- > 0;) {
    // As in Python, a module's own tensors come before its submodules'.
    std::stable_partition(
        modules_[i].attributes.begin(),
        modules_[i].attributes.end(),
        [](const Attribute& each) { return each.tensor != nullptr; });
    const std::string body = bodyOf(modules_[i]);
    const auto known =
        by_body.emplace(body, "Part" + std::to_string(by_body.size()));
    modules_[i].type = i == 0 ? "Program" : known.first->second;
    if (known.second || i == 0) {
      code += "class " + modules_[i].type + "(Module):\n" + body;
    }
  }
  return code;
}

class Modules::Pickler {
 public:
  using Op = PickleOpcode;

  Pickler(const std::vector<Module>& modules, std::vector<Bytes>& storages)
      : modules_(modules), storages_(storages) {}

  std::string run() {
    add({Op::Proto});
    out_.push_back(2);
    module(modules_[0]);
    add({Op::Stop});
    return out_;
  }

 private:
  void add(std::initializer_list<Op> opcodes) {
    for (const Op opcode : opcodes) {
      appendOpcode(out_, opcode);
    }
  }

  // What has the same key is one object, which keeps tied weights tied.
  template <typename Write>
  void once(const std::string& key, const Write& write) {
    const auto known = memo_.find(key);
    if (known != memo_.end()) {
      return appendMemoGet(out_, known->second);
    }
    write();
    const auto index = static_cast<uint32_t>(memo_.size());
    appendMemoPut(out_, memo_[key] = index);
  }

  void global(const std::string& name) {
    once(name, [&] {
      add({Op::Global});
      out_ += name + "\n";
    });
  }

  void module(const Module& module) {
    global(kNamespace + ("\n" + module.type));
    add({Op::EmptyTuple, Op::NewObj, Op::EmptyDict, Op::Mark});
    for (const Attribute& attribute : module.attributes) {
      appendString(out_, attribute.name);
      if (attribute.tensor) {
        tensor(*attribute.tensor, attribute.kind == Role::Kind::Parameter);
      } else {
        this->module(modules_[attribute.module]);
      }
    }
    appendString(out_, "training");
    add({Op::NewFalse, Op::SetItems, Op::Build});
  }

  void storage(const StoredTensor& tensor) {
    add({Op::Mark});
    appendString(out_, "storage");
    global(std::string("torch\n") + tensor.dtype->storage + "Storage");
    appendString(out_, std::to_string(storages_.size()));
    // The runtime fails on a name that it does not know, even if `load` is
    // given another device.
    appendString(
        out_, startsWith(tensor.device, "cuda") ? tensor.device : "cpu");
    appendInt(
        out_, static_cast<int64_t>(tensor.storage.size() / tensor.dtype->size));
    add({Op::Tuple, Op::BinPersId});
    storages_.push_back(tensor.storage);
  }

  void tensor(const StoredTensor& tensor, bool is_parameter) {
    std::string view;
    appendInt(view, tensor.offset);
    for (const auto* numbers : {&tensor.sizes, &tensor.strides}) {
      appendOpcode(view, Op::Mark);
      for (const int64_t number : *numbers) {
        appendInt(view, number);
      }
      appendOpcode(view, Op::Tuple);
    }
    appendOpcode(
        view,
        is_parameter && tensor.requires_grad ? Op::NewTrue : Op::NewFalse);
    // The offset of what has been inflated is not one in the file.
    const Bytes& bytes = tensor.storage;
    const std::string memory =
        (bytes.held ? "held " +
                 std::to_string(reinterpret_cast<uintptr_t>(bytes.held.get()))
                    : std::to_string(bytes.record.header_offset)) +
        tensor.dtype->name +
        (tensor.storage.size() == 0 ? std::to_string(memo_.size()) : "");
    once(memory + " " + view, [&] {
      global("torch._utils\n_rebuild_tensor_v2");
      add({Op::Mark});
      once(memory, [&] { storage(tensor); });
      out_ += view;
      global("collections\nOrderedDict");
      add({Op::EmptyTuple, Op::Reduce, Op::Tuple, Op::Reduce});
    });
  }

  const std::vector<Module>& modules_;
  std::vector<Bytes>& storages_;
  std::unordered_map<std::string, uint32_t> memo_;
  std::string out_;
};

std::string Modules::pickle(std::vector<Bytes>& storages) const {
  return Pickler(modules_, storages).run();
}

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
