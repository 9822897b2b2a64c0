#include <torch/csrc/jit/compat/convert/device_flow.h>

#include <torch/csrc/jit/compat/core/runtime.h>
#include <torch/csrc/jit/compat/ops/call.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <torch/csrc/jit/ir/constants.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

bool containsKind(const TypePtr& type, TypeKind kind) {
  const auto inner = type->containedTypes();
  return type->kind() == kind ||
      (type->kind() != TypeKind::ClassType &&
       std::any_of(inner.begin(), inner.end(), [&](const TypePtr& each) {
         return containsKind(each, kind);
       }));
}

bool hasPlaces(const Value* value) {
  return containsKind(value->type(), TypeKind::TensorType) ||
      containsKind(value->type(), TypeKind::DeviceObjType) ||
      containsKind(value->type(), TypeKind::AnyType);
}

bool isMutableContainer(const Value* value) {
  return value->type()->kind() != TypeKind::TupleType &&
      (containsKind(value->type(), TypeKind::ListType) ||
       containsKind(value->type(), TypeKind::DictType));
}

// The CUDA kernels that do so on every release.
bool takesCpuScalars(const std::string& name) {
  return isOneOf(
      name,
      {"add",
       "sub",
       "rsub",
       "mul",
       "div",
       "true_divide",
       "floor_divide",
       "remainder",
       "eq",
       "ne",
       "lt",
       "le",
       "gt",
       "ge"});
}

bool keepsScalars(const std::string& name) {
  return takesCpuScalars(name) ||
      isOneOf(name, {"ceil", "clone", "detach", "floor", "neg", "pow", "sqrt"});
}

bool hasOnlyCpuKernel(const std::string& name) {
  return endsWith(name, "_for_cpu") || contains(name, "histogram") ||
      name == "pin_memory";
}

DeviceRule ruleOf(const std::string& name, const Argument& formal, bool first) {
  if (!containsKind(formal.type(), TypeKind::TensorType)) {
    return DeviceRule::Any;
  }
  const std::string& argument = formal.name();
  if (hasOnlyCpuKernel(name) ||
      isOneOf(argument, {"batch_sizes", "tensor_indices_or_sections"}) ||
      (argument == "lengths" && name == "_pack_padded_sequence")) {
    return DeviceRule::Cpu;
  }
  if (formal.alias_info() && formal.alias_info()->isWrite()) {
    return DeviceRule::Target;
  }
  const bool only_looks = endsWith(name, "_as") ||
      isOneOf(name, {"copy", "is_same_size", "narrow", "result_type", "to"});
  if ((only_looks && !first) || endsWith(argument, "_lengths")) {
    return DeviceRule::Any;
  }
  if (argument == "indices" && isOneOf(name, {"index", "index_put"})) {
    return DeviceRule::Index;
  }
  return takesCpuScalars(name) ||
          (argument == "value" && endsWith(name, "fill"))
      ? DeviceRule::SharedOrScalar
      : DeviceRule::Shared;
}

Places withDimensions(Places places) {
  return (places & kCpuScalar) != 0 ? (places & kOnGpu) | kOnCpu : places;
}

} // namespace

std::vector<DeviceRule> deviceRulesOf(const Node& node) {
  const FunctionSchema* schema =
      node.kind().is_prim() ? nullptr : node.maybeSchema();
  if (schema == nullptr || schema->arguments().size() != node.inputs().size()) {
    return {};
  }
  const std::string name = baseNameOf(node);
  const bool has_device = schema->argumentIndexWithName("device").has_value();
  std::vector<DeviceRule> rules;
  for (const Argument& formal : schema->arguments()) {
    // Such as `append`, which takes a list or a dict of any type.
    if ((formal.type()->hasFreeVariables() && !has_device) ||
        formal.type()->kind() == TypeKind::DictType ||
        (formal.type()->kind() == TypeKind::ListType && formal.alias_info() &&
         formal.alias_info()->isWrite())) {
      return {};
    }
    rules.push_back(ruleOf(name, formal, rules.empty()));
  }
  return rules;
}

DeviceFlow::DeviceFlow(const Module& module, Locate locate)
    : locate_(std::move(locate)) {
  for (const Function* function :
       module._ivalue()->compilation_unit()->get_functions()) {
    own_functions_.insert(function);
  }
  stateOf(module._ivalue());
  do {
    changes_ = 0;
    visited_.clear();
    for (const auto& method : module.get_methods()) {
      enter(method.function());
    }
    // A program may also call a submodule, and so may an interface.
    for (const Module& part : module.modules()) {
      for (const auto& method : part.get_methods()) {
        if (visited_.count(graphOf(method.function()).get()) == 0 &&
            !startsWith(method.name(), "__")) {
          enter(method.function());
        }
      }
    }
  } while (changes_ > 0);
}

Places DeviceFlow::of(const Value* value) const {
  const auto found = states_.find(value);
  return found == states_.end() ? 0 : found->second.places;
}

bool DeviceFlow::callsBackport(const Node& node) const {
  const Function* callee = calleeOf(node);
  return callee != nullptr && own_functions_.count(callee) == 0;
}

bool DeviceFlow::merge(State& into, const State& from) {
  bool changed = (from.places & ~into.places) != 0;
  if (into.places == 0 && into.items.empty()) {
    into.items = from.items;
  }
  for (size_t i = 0; i < into.items.size(); ++i) {
    changed |= merge(
        into.items[i],
        i < from.items.size() ? from.items[i] : State{from.places, {}});
  }
  into.places |= from.places;
  return changed;
}

// Also notes the attributes of each object that it comes by.
DeviceFlow::State DeviceFlow::stateOf(const IValue& value) {
  State state;
  const auto include = [&](const IValue& item) {
    state.places |= stateOf(item).places;
  };
  if (value.isTensor() && value.toTensor().defined()) {
    state.places = locate_(value.toTensor());
    if (state.places == kOnCpu && value.toTensor().dim() == 0) {
      state.places = kCpuScalar;
    }
  } else if (value.isDevice()) {
    state.places = value.toDevice().is_cuda() ? kOnGpu : kOnCpu;
  } else if (value.isTuple()) {
    const auto tuple = value.toTuple();
    std::for_each(tuple->elements().begin(), tuple->elements().end(), include);
  } else if (value.isList()) {
    std::for_each(value.toListRef().begin(), value.toListRef().end(), include);
  } else if (value.isGenericDict()) {
    for (const auto& entry : value.toGenericDict()) {
      include(entry.value());
    }
  } else if (
      value.isObject() &&
      seen_objects_.insert(value.internalToPointer()).second) {
    const auto object = value.toObject();
    for (size_t i = 0; i < object->slots().size(); ++i) {
      const State slot = stateOf(object->getSlot(i));
      const auto type = object->type();
      merge(attributes_[{type.get(), type->getAttributeName(i)}], slot);
    }
  }
  return state;
}

void DeviceFlow::add(const Value* value, const State& state) {
  changes_ += hasPlaces(value) && merge(states_[value], state) ? 1 : 0;
}

// What is put into a list under one name shows under the other.
void DeviceFlow::pass(const Value* from, const Value* to) {
  add(to, State(states_[from]));
  if (isMutableContainer(from) && isMutableContainer(to)) {
    add(from, {of(to), {}});
  }
}

void DeviceFlow::passAll(at::ArrayRef<Value*> from, at::ArrayRef<Value*> to) {
  for (size_t i = 0; i < std::min(from.size(), to.size()); ++i) {
    pass(from[i], to[i]);
  }
}

void DeviceFlow::enter(Function& method) {
  const auto graph = graphOf(method);
  for (const Value* input : graph->inputs()) {
    const bool is_device = containsKind(input->type(), TypeKind::DeviceObjType);
    add(input, {is_device ? kAnywhere : kOnGpu, {}});
  }
  visited_.insert(graph.get());
  visit(graph->block());
}

void DeviceFlow::call(
    Graph& graph,
    at::ArrayRef<Value*> arguments,
    Node& caller) {
  const size_t before = changes_;
  passAll(arguments, graph.inputs());
  if (visited_.insert(&graph).second || changes_ != before) {
    visit(graph.block());
  }
  passAll(graph.outputs(), caller.outputs());
}

void DeviceFlow::visit(Block* block) {
  for (Node* node : block->nodes()) {
    const auto inputs = node->inputs();
    if (node->kind() == prim::Constant) {
      if (hasPlaces(node->output())) {
        add(node->output(), stateOf(toIValue(node->output()).value()));
      }
    } else if (node->kind() == prim::Loop) {
      Block* body = node->blocks()[0];
      passAll(inputs.slice(2), body->inputs().slice(1));
      visit(body);
      passAll(body->outputs().slice(1), body->inputs().slice(1));
      passAll(body->inputs().slice(1), node->outputs());
    } else if (!node->blocks().empty()) {
      for (Block* inner : node->blocks()) {
        visit(inner);
        passAll(inner->outputs(), node->outputs());
      }
    } else if (node->hasAttribute(attr::Subgraph)) {
      call(*node->g(attr::Subgraph), inputs, *node);
    } else if (calleeOf(*node) != nullptr && !callsBackport(*node)) {
      const size_t first = node->kind() == prim::CallFunction ? 1 : 0;
      call(*graphOf(*calleeOf(*node)), inputs.slice(first), *node);
    } else if (node->kind() == prim::GetAttr || node->kind() == prim::SetAttr) {
      visitAttribute(*node);
    } else {
      const std::vector<DeviceRule> rules = deviceRulesOf(*node);
      rules.empty() ? visitContainer(*node) : visitOperator(*node, rules);
    }
  }
}

void DeviceFlow::visitAttribute(Node& node) {
  State& attribute =
      attributes_[{node.input(0)->type().get(), node.s(attr::name)}];
  const bool reads = node.kind() == prim::GetAttr;
  const Value* value = reads ? node.output() : node.input(1);
  if (reads || isMutableContainer(value)) {
    add(value, attribute);
  }
  if (!reads || isMutableContainer(value)) {
    changes_ += merge(attribute, states_[value]) ? 1 : 0;
  }
}

// And any other node whose results are where its inputs are.
void DeviceFlow::visitContainer(Node& node) {
  const NodeKind kind = node.kind();
  State all;
  for (const Value* input : node.inputs()) {
    all.places |= of(input);
    if (kind == prim::TupleConstruct) {
      all.items.push_back(states_[input]);
    }
  }
  if (kind == prim::NumToTensor) {
    all.places = kCpuScalar;
  } else if (kind == prim::CallMethod) {
    all.places = kAnywhere;
  } else if (kind == prim::CallFunction) {
    all.places = all.places == 0 ? kOnCpu : withDimensions(all.places);
  } else if (kind == prim::device) {
    all.places = withDimensions(all.places);
  }
  const std::vector<State> items =
      kind == prim::TupleUnpack || kind == prim::TupleIndex
      ? states_[node.input(0)].items
      : std::vector<State>();
  for (Value* output : node.outputs()) {
    const auto index = static_cast<size_t>(
        kind == prim::TupleIndex
            ? constant_as<int64_t>(node.input(1)).value_or(-1)
            : static_cast<int64_t>(output->offset()));
    add(output, index < items.size() ? items[index] : all);
    // The result may be a list that is also held elsewhere.
    if (isMutableContainer(output) && kind != prim::CallFunction) {
      for (const Value* input : node.inputs()) {
        if (containsKind(input->type(), TypeKind::ListType) ||
            containsKind(input->type(), TypeKind::DictType)) {
          add(input, {of(output), {}});
        }
      }
    }
  }
  const FunctionSchema* schema = node.maybeSchema();
  if (schema != nullptr && schema->is_mutable() &&
      isMutableContainer(node.input(0))) {
    add(node.input(0), all);
  }
}

void DeviceFlow::visitOperator(
    Node& node,
    const std::vector<DeviceRule>& rules) {
  const std::string name = baseNameOf(node);
  Places operands = 0;
  Places target = 0;
  Places stated = 0;
  bool is_stated = false;
  size_t count = 0; // Of the operands that take part in the choice.
  bool may_stay = true; // All may be scalars, which are left on the CPU.
  for (size_t i = 0; i < rules.size(); ++i) {
    const Value* input = node.input(i);
    const Places places = of(input);
    if (containsKind(input->type(), TypeKind::DeviceObjType) ||
        (i == 1 && places != 0 && isOneOf(name, {"to", "type_as"}))) {
      stated = withDimensions(places);
      is_stated = input->type()->kind() != TypeKind::OptionalType;
    } else if (rules[i] == DeviceRule::Target) {
      target |= places;
    } else if (rules[i] != DeviceRule::Any && rules[i] != DeviceRule::Cpu) {
      operands |= places;
      count += places == 0 ? 0 : (isMutableContainer(input) ? 2 : 1);
      may_stay &= places == 0 ||
          (rules[i] == DeviceRule::SharedOrScalar &&
           (places & kCpuScalar) != 0);
    }
  }
  Places result = keepsScalars(name) ? operands : withDimensions(operands);
  if (count > 1 && (operands & kOnGpu) != 0) {
    result = kOnGpu | (may_stay ? operands & kCpuScalar : 0);
  }
  result = target != 0 ? target : (count == 0 ? kOnCpu : result);
  result = is_stated ? stated : result | stated;
  if (isOneOf(name, {"cpu", "_shape_as_tensor"})) {
    result = kOnCpu;
  } else if (name == "cuda") {
    result = kOnGpu;
  } else if (name == "device") {
    const auto text = toIValue(node.input(0));
    result = text && text->isString()
        ? (startsWith(text->toStringRef(), "cuda") ? kOnGpu : kOnCpu)
        : kAnywhere;
  }
  for (const Value* output : node.outputs()) {
    // The batch sizes or the lengths.
    const bool is_on_cpu = output->offset() == 1 &&
        isOneOf(name, {"_pack_padded_sequence", "_pad_packed_sequence"});
    add(output, {is_on_cpu ? kOnCpu : result, {}});
  }
}

} // namespace compat
} // namespace jit
} // namespace torch
