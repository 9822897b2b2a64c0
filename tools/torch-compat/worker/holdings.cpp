#include <tools/torch-compat/worker/holdings.h>

#include <torch/csrc/jit/ir/constants.h>
#include <torch/csrc/jit/ir/ir.h>

#include <set>

namespace torch_compat {
namespace {

using torch::jit::Node;

// Gives each value that is no container to a function, and puts the result in
// its place.
class LeafChanger {
 public:
  using Change =
      std::function<c10::IValue(const c10::IValue&, const std::string& name)>;

  explicit LeafChanger(Change change) : change_(std::move(change)) {}

  c10::IValue visit(const c10::IValue& value, const std::string& name) {
    if (value.isTuple()) {
      std::vector<c10::IValue> items;
      for (const c10::IValue& item : value.toTuple()->elements()) {
        items.push_back(visit(item, name));
      }
      const auto type = value.toTuple()->type();
      return type->name()
          ? c10::ivalue::Tuple::createNamed(std::move(items), type)
          : c10::ivalue::Tuple::create(std::move(items));
    }
    if (!value.isObject() && !value.isList() && !value.isGenericDict()) {
      return change_(value, name);
    }
    if (seen_.insert(value.internalToPointer()).second) {
      visitParts(value, name);
    }
    return value;
  }

 private:
  void visitParts(const c10::IValue& value, const std::string& name) {
    if (value.isObject()) {
      const auto object = value.toObject();
      const std::string prefix = name.empty() ? "" : name + ".";
      for (size_t i = 0; i < object->slots().size(); ++i) {
        object->setSlot(
            i,
            visit(
                object->getSlot(i),
                prefix + object->type()->getAttributeName(i)));
      }
    } else if (value.isList()) {
      const auto list = value.toList();
      for (size_t i = 0; i < list.size(); ++i) {
        list.set(i, visit(list.get(i), name));
      }
    } else {
      for (const auto& entry : value.toGenericDict()) {
        entry.setValue(visit(entry.value(), name));
      }
    }
  }

  Change change_;
  std::set<const void*> seen_;
};

void collectNodes(torch::jit::Block& block, std::vector<Node*>& nodes) {
  for (Node* node : block.nodes()) {
    nodes.push_back(node);
    for (torch::jit::Block* inner : node->blocks()) {
      collectNodes(*inner, nodes);
    }
    if (node->hasAttribute(c10::attr::Subgraph)) {
      collectNodes(*node->g(c10::attr::Subgraph)->block(), nodes);
    }
  }
}

std::vector<Node*> nodesOf(const torch::jit::Module& module) {
  std::vector<Node*> nodes;
  for (const auto& graph : graphsOf(module)) {
    collectNodes(*graph->block(), nodes);
  }
  return nodes;
}

c10::IValue constantOf(const Node& node) {
  return node.kind() == c10::prim::Constant &&
          node.output()->type()->kind() != c10::TypeKind::FunctionType
      ? torch::jit::toIValue(node.output()).value_or(c10::IValue())
      : c10::IValue();
}

// Of a constant, of `torch.device("cuda")` or of `x.cuda()`.
c10::optional<c10::Device> deviceNamedBy(const Node& node) {
  const std::string kind = node.kind().toQualString();
  if (kind == "aten::cuda") {
    return c10::Device("cuda");
  }
  if (kind == "aten::device" && node.inputs().size() == 1) {
    const c10::IValue name = constantOf(*node.input()->node());
    return name.isString() ? c10::make_optional(c10::Device(name.toStringRef()))
                           : c10::nullopt;
  }
  const c10::IValue constant = constantOf(node);
  return constant.isDevice() ? c10::make_optional(constant.toDevice())
                             : c10::nullopt;
}

} // namespace

bool HeldTensor::isNumber() const {
  return name.empty() && tensor.dim() == 0 && tensor.element_size() >= 8;
}

std::vector<std::shared_ptr<torch::jit::Graph>> graphsOf(
    const torch::jit::Module& module) {
  std::vector<std::shared_ptr<torch::jit::Graph>> graphs;
  const auto object = module._ivalue();
  for (auto* function : object->compilation_unit()->get_functions()) {
    if (function->isGraphFunction()) {
      // A Method reaches the graph in the same way in every release.
      graphs.push_back(torch::jit::Method(object, function).graph());
    }
  }
  return graphs;
}

std::vector<HeldTensor> tensorsOf(const torch::jit::Module& module) {
  std::vector<HeldTensor> tensors;
  LeafChanger collector([&](const c10::IValue& leaf, const std::string& name) {
    if (leaf.isTensor() && leaf.toTensor().defined() &&
        leaf.toTensor().layout() == at::kStrided) {
      tensors.push_back({leaf.toTensor(), name});
    }
    return leaf;
  });
  collector.visit(module._ivalue(), "");
  // Kept, because the collector knows a container by its address.
  std::vector<c10::IValue> constants;
  for (const Node* node : nodesOf(module)) {
    constants.push_back(collector.visit(constantOf(*node), ""));
  }
  return tensors;
}

void changeDevices(
    const torch::jit::Module& module,
    const std::function<c10::Device(c10::Device)>& change) {
  LeafChanger([&](const c10::IValue& leaf, const std::string&) {
    return leaf.isDevice() ? c10::IValue(change(leaf.toDevice())) : leaf;
  }).visit(module._ivalue(), "");
  for (Node* node : nodesOf(module)) {
    const auto named = deviceNamedBy(*node);
    const auto device = named ? c10::make_optional(change(*named)) : named;
    if (device == named) {
      continue;
    }
    torch::jit::Graph& graph = *node->owningGraph();
    const torch::jit::WithInsertPoint guard(node);
    torch::jit::Value* value = graph.insertConstant(*device);
    if (node->output()->type()->kind() == c10::TypeKind::TensorType) {
      value = graph.insert(c10::aten::to, {node->input(), value});
    }
    node->output()->replaceAllUsesWith(value);
    node->destroy();
  }
}

} // namespace torch_compat
