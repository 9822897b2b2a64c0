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

} // namespace

Value Modules::add(
    Script& script,
    const Role& role,
    const StoredTensor& tensor) {
  const std::string& path = role.target;
  if (static_cast<size_t>(std::count(path.begin(), path.end(), '.')) >
      kMaxCodeNesting) {
    throw LimitError(
        "its modules are nested more than " + std::to_string(kMaxCodeNesting) +
        " deep");
  }
  size_t current = 0;
  for (size_t start = 0;;) {
    const size_t dot = path.find('.', start);
    const bool is_last = dot == std::string::npos;
    const std::string name = path.substr(start, dot - start);
    Module& module = modules_[current];
    const auto known = module.by_name.emplace(name, module.attributes.size());
    if (known.second) {
      module.attributes.push_back(
          {name, role.kind, is_last ? &tensor : nullptr, modules_.size()});
    }
    const Attribute& attribute = module.attributes[known.first->second];
    if (name.empty() || name == "training" ||
        (current == 0 && name == "forward") ||
        (attribute.tensor != nullptr) != is_last) {
      throw FormatError("no module can have a tensor named " + excerpt(path));
    }
    const std::string access = attributeOf(module.variable, name);
    if (is_last) {
      return script.assign(Type::Tensor, access);
    }
    current = attribute.module;
    if (known.second) {
      modules_.emplace_back();
      modules_.back().variable = script.assign(Type::None, access).code;
    }
    start = dot + 1;
  }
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
    const std::string memory =
        std::to_string(tensor.storage.record.header_offset) +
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
