#include <torch/csrc/jit/compat/convert/device_moves.h>

#include <torch/csrc/jit/compat/convert/module_values.h>
#include <torch/csrc/jit/compat/core/runtime.h>
#include <torch/csrc/jit/compat/passes/rewrites.h>

#include <torch/csrc/jit/frontend/resolver.h>
#include <torch/csrc/jit/ir/constants.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

// An expression that moves `name`, of any type that a schema gives tensors.
std::string movedText(const TypePtr& type, const std::string& name) {
  if (type->kind() == TypeKind::TensorType) {
    return name + ".to(device, " + name + ".dtype)";
  }
  const TypePtr inner = type->containedTypes().at(0);
  return type->kind() == TypeKind::ListType ? "[" +
          movedText(inner, name + "_") + " for " + name + "_ in " + name + "]"
                                            : "(" + movedText(inner, name) +
          " if " + name + " is not None else " + name + ")";
}

class DeviceMover {
 public:
  DeviceMover(const DeviceFlow& flow, const c10::Device& gpu)
      : flow_(flow), gpu_(gpu) {}

  void mend(Node* node) {
    const std::vector<DeviceRule> rules = deviceRulesOf(*node);
    Graph& graph = *node->owningGraph();
    const WithInsertPoint guard(node);
    Value* leader = nullptr; // The tensor that the others join.
    bool is_written = false;
    Places all = 0;
    size_t count = 0;
    for (size_t i = 0; i < rules.size(); ++i) {
      Value* input = node->input(i);
      if (rules[i] == DeviceRule::Cpu) {
        move(node, i, kOnGpu, [&] {
          return graph.insertConstant(c10::Device(at::kCPU));
        });
      }
      if (rules[i] == DeviceRule::Cpu || rules[i] == DeviceRule::Any) {
        continue;
      }
      for (Value* part : partsOf(input)) {
        const Places places = flow_.of(part);
        const bool is_list = part->type()->kind() == TypeKind::ListType;
        all |= places;
        count += places == 0 ? 0 : (is_list ? 2 : 1);
        const bool is_target = rules[i] == DeviceRule::Target;
        if (part->type()->kind() == TypeKind::TensorType && !is_written &&
            (is_target || (leader == nullptr && places == kOnGpu))) {
          leader = part;
          is_written = is_target;
        }
      }
    }
    if (count < 2 || (all & kOnGpu) == 0 || all == kOnGpu) {
      return;
    }
    Value* device = nullptr;
    const auto emit_device = [&] {
      if (device == nullptr) {
        device = leader != nullptr ? graph.insert(prim::device, {leader})
                                   : graph.insertConstant(gpu_);
      }
      return device;
    };
    const bool may_join_cpu = is_written && flow_.of(leader) != kOnGpu;
    for (size_t i = 0; i < rules.size(); ++i) {
      move(node, i, misplacedFor(rules[i], may_join_cpu), emit_device);
    }
  }

 private:
  static std::vector<Value*> partsOf(Value* value) {
    const bool is_as_built = value->node()->kind() == prim::ListConstruct &&
        value->uses().size() == 1;
    return is_as_built ? value->node()->inputs().vec()
                       : std::vector<Value*>{value};
  }

  // The places from which an argument has to move.
  static Places misplacedFor(DeviceRule rule, bool may_join_cpu) {
    const Places gpu = may_join_cpu ? kOnGpu : 0;
    switch (rule) {
      case DeviceRule::Shared:
        return gpu | kOnCpu | kCpuScalar;
      case DeviceRule::SharedOrScalar:
        return gpu | kOnCpu;
      case DeviceRule::Index:
        return gpu;
      default:
        return 0;
    }
  }

  void move(
      Node* node,
      size_t index,
      Places misplaced,
      const std::function<Value*()>& emit_device) {
    Graph& graph = *node->owningGraph();
    Value* input = node->input(index);
    const std::vector<Value*> parts = partsOf(input);
    Node* const before = node->prev();
    const std::vector<Value*> moved = fmap(parts, [&](Value* part) {
      return (flow_.of(part) & misplaced) != 0 ? emitMove(part, emit_device())
                                               : part;
    });
    if (moved == parts) {
      return;
    }
    node->replaceInput(
        index,
        parts[0] == input
            ? moved[0]
            : graph
                  .insertNode(graph.createList(
                      input->type()->containedTypes().at(0), moved))
                  ->output());
    for (Node* added = before->next(); added != node; added = added->next()) {
      added->setSourceRange(node->sourceRange());
    }
  }

  Value* emitMove(Value* value, Value* device) {
    const TypePtr type = unshapedType(value->type());
    Function*& function = moves_[type->annotation_str()];
    if (function == nullptr) {
      const std::string name = "move_" + std::to_string(moves_.size());
      function = &compileFunction(
          unit_,
          c10::QualifiedName("moves"),
          "def " + name + "(x: " + type->annotation_str() +
              ", device: Device):\n  return " + movedText(type, "x") + "\n",
          "a move to another device",
          1,
          nativeResolver());
    }
    return insertGraph(
               *value->owningGraph(), *graphOf(*function), {value, device})
        .at(0);
  }

  const DeviceFlow& flow_;
  c10::Device gpu_;
  CompilationUnit unit_;
  std::map<std::string, Function*> moves_; // By the type that they take.
};

// Other modules share a backport, so it is changed in a copy.
bool inlineBackportsThatMixDevices(
    const Module& module,
    const DeviceFlow& flow) {
  std::vector<Node*> calls;
  forEachNodeOf(module, [&](Node* node) {
    Places all = 0;
    size_t count = 0;
    for (const Value* input : node->inputs()) {
      const bool is_list = input->type()->kind() == TypeKind::ListType;
      all |= flow.of(input);
      count += flow.of(input) == 0 ? 0 : (is_list ? 2 : 1);
    }
    if (count > 1 && (all & kOnGpu) != 0 && all != kOnGpu &&
        flow.callsBackport(*node)) {
      calls.push_back(node);
    }
  });
  for (Node* call : calls) {
    Value* callee = call->input(0);
    inlineCall(call, *graphOf(*calleeOf(*call)));
    call->destroy();
    if (!callee->hasUses()) {
      callee->node()->destroy();
    }
  }
  return !calls.empty();
}

} // namespace

void placeFactories(const Module& module, const c10::Device& gpu) {
  forEachNodeOf(module, [&](Node* node) {
    const std::vector<DeviceRule> rules = deviceRulesOf(*node);
    const auto takes_no_tensor = [](DeviceRule rule) {
      return rule == DeviceRule::Any;
    };
    if (rules.empty() ||
        !std::all_of(rules.begin(), rules.end(), takes_no_tensor)) {
      return;
    }
    const auto device = node->schema().argumentIndexWithName("device");
    const auto pinned = node->schema().argumentIndexWithName("pin_memory");
    const bool is_pinned = pinned && !node->input(*pinned)->mustBeNone() &&
        constant_as<bool>(node->input(*pinned)).value_or(true);
    if (device && node->input(*device)->mustBeNone() && !is_pinned) {
      const WithInsertPoint guard(node);
      node->replaceInput(*device, node->owningGraph()->insertConstant(gpu));
    }
  });
}

void insertDeviceMoves(
    const Module& module,
    const c10::Device& gpu,
    const DeviceFlow::Locate& locate) {
  DeviceFlow flow(module, locate);
  while (inlineBackportsThatMixDevices(module, flow)) {
    flow = DeviceFlow(module, locate);
  }
  DeviceMover mover(flow, gpu);
  forEachNodeOf(module, [&](Node* node) { mover.mend(node); });
}

} // namespace compat
} // namespace jit
} // namespace torch
