#include <torch/csrc/jit/compat/convert/entry_checks.h>

#include <torch/csrc/jit/compat/convert/module_values.h>
#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/ops/backport_compiler.h>
#include <torch/csrc/jit/compat/passes/passes.h>
#include <torch/csrc/jit/compat/passes/rewrites.h>
#include <torch/csrc/jit/compat/specialize/freezing.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <torch/csrc/jit/passes/dead_code_elimination.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

// Fewer than these do not pay for the check, and for loading a second version.
constexpr size_t kLeastNodesSaved = 400;

// On 1.13, copying the text of so many nodes takes as long as optimizing one.
// A release that makes no copies has a limit for the sake of later ones.
constexpr size_t kCopiesPerNodeSaved =
    runtimeLacks(kCopiesSourceSince) ? 3000 : 1000;

// As the optimizer sees them, with the calls inlined.
size_t countNodes(Graph& graph, std::map<Function*, size_t>& counted) {
  size_t count = 0;
  forEachNode(graph.block(), [&](const Node* node) {
    Function* callee = calleeOf(*node);
    if (callee != nullptr && counted.count(callee) == 0) {
      counted[callee] = countNodes(*graphOf(*callee), counted);
    }
    count +=
        callee != nullptr ? counted[callee] : node->kind() != prim::Constant;
  });
  return count;
}

// For each variable of an arm, the compiler prepares an error that holds a copy
// of the whole file. So a load takes time and memory in the square of its size.
struct LoadCost {
  size_t nodes = 0;
  size_t arm_variables = 0;

  size_t copiedNodes() const {
    return nodes * arm_variables;
  }

  LoadCost with(Graph& graph) const {
    LoadCost sum = *this;
    forEachNode(graph.block(), [&](Node* node) {
      if (node->kind() != prim::Constant) {
        const Node* owner = node->owningBlock()->owningNode();
        const bool is_in_arm = owner != nullptr && owner->kind() == prim::If;
        sum.nodes += 1;
        sum.arm_variables += is_in_arm ? node->outputs().size() : 0;
      }
    });
    return sum;
  }
};

// `so_far` is for the specialized methods that the file has already.
bool paysOff(Graph& general, Graph& specialized, const LoadCost& so_far) {
  std::map<Function*, size_t> counted;
  const size_t before = countNodes(general, counted);
  const size_t after = countNodes(specialized, counted);
  return before >= after + kLeastNodesSaved &&
      so_far.with(specialized).copiedNodes() - so_far.copiedNodes() <=
      (before - after) * kCopiesPerNodeSaved;
}

// Emits whether the premises hold. Each weight costs one node, as all answers
// that are to be alike go into one list.
class PremiseCheck {
 public:
  PremiseCheck(const Call& site, const Premises& premises)
      : site_(site), premises_(premises), values_(premises.values.size()) {}

  Value* emit(const Module& module) {
    Graph& graph = site_.graph;
    std::map<DtypeSet, std::vector<Value*>> dtypes;
    std::vector<Value*> flags;
    std::vector<Value*> tests;
    for (size_t i = 0; i < values_.size(); ++i) {
      const Premise& premise = premises_.values[i];
      const DtypeSet allowed = premise.tensor
          ? premise.tensor->dtypes
          : (premise.is_container ? premises_.contained : kAnyDtype);
      if (allowed != kAnyDtype && isTensorValue(valueOf(i))) {
        dtypes[allowed].push_back(graph.insert(prim::dtype, {valueOf(i)}));
      } else if (allowed != kAnyDtype) {
        tests.push_back(
            callHelper("holds_only", site_, {valueOf(i), bits(allowed)}));
      }
      if (premise.tensor && premise.tensor->device == DeviceKind::Gpu) {
        tests.push_back(graph.insert(prim::is_cuda, {valueOf(i)}));
      }
      if (premise.flag) {
        flags.push_back(valueOf(i));
      }
      // A fix copies a weight that is not, which does no harm if it is.
      if (premise.is_contiguous.value_or(false)) {
        tests.push_back(
            isTensorValue(valueOf(i))
                ? graph.insert(Symbol::aten("is_contiguous"), {valueOf(i)})
                : callHelper("is_contiguous_or_none", site_, {valueOf(i)}));
      }
    }
    for (const auto& group : dtypes) {
      tests.push_back(areAmong(group.second, group.first));
    }
    if (!flags.empty()) {
      tests.push_back(lacks(flags, true));
    }
    for (Value* tensor : tensorsOnItsDevices(module)) {
      tests.push_back(callHelper("keeps_precision", site_, {tensor}));
    }
    return lacks(tests, false);
  }

  // The specialized graph need not look up again the tensors that the check
  // has. It gets an input for each, and this gives all its arguments.
  std::vector<Value*> shareTensorsWith(Graph& specialized) {
    std::vector<Value*> arguments = site_.graph.inputs().vec();
    std::map<Value*, Value*> in_check = {
        {specialized.inputs()[0], arguments[0]}};
    std::map<Value*, Value*> inputs;
    forEachNode(specialized.block(), [&](Node* node) {
      const auto found = node->kind() == prim::GetAttr
          ? attributes_.find({in_check[node->input()], node->s(attr::name)})
          : attributes_.end();
      if (found == attributes_.end()) {
        return;
      }
      if (!isTensorValue(found->second)) {
        in_check[node->output()] = found->second;
        return;
      }
      Value*& input = inputs[found->second];
      if (input == nullptr) {
        input = specialized.addInput()->setType(TensorType::get());
        arguments.push_back(found->second);
      }
      node->output()->replaceAllUsesWith(input);
    });
    EliminateDeadCode(specialized.block());
    return arguments;
  }

 private:
  Value* bits(DtypeSet dtypes) const {
    return site_.graph.insertConstant(
        static_cast<int64_t>(dtypes & (kAnyDtype >> 2)));
  }

  Value* list(const TypePtr& type, at::ArrayRef<Value*> items) const {
    return site_.graph.insertNode(site_.graph.createList(type, items))
        ->output();
  }

  // With no loop, which the optimizer would unroll.
  Value* areAmong(const std::vector<Value*>& dtypes, DtypeSet allowed) const {
    Graph& graph = site_.graph;
    Value* all = list(IntType::get(), dtypes);
    Value* found = nullptr;
    for (const Dtype& dtype : allDtypes()) {
      if ((allowed & setOf(dtype.number)) != 0) {
        Value* count = graph.insert(Symbol::aten("count"), {all, dtype.number});
        found =
            found != nullptr ? graph.insert(aten::add, {found, count}) : count;
      }
    }
    return graph.insert(aten::eq, {found, static_cast<int64_t>(dtypes.size())});
  }

  Value* lacks(const std::vector<Value*>& flags, bool flag) const {
    Graph& graph = site_.graph;
    Value* all = list(BoolType::get(), flags);
    return graph.insert(
        aten::eq, {graph.insert(Symbol::aten("count"), {all, flag}), 0});
  }

  Value* attribute(Value* owner, const std::string& name, bool is_assigned) {
    if (is_assigned) {
      return site_.graph.insertGetAttr(owner, name);
    }
    Value*& value = attributes_[{owner, name}];
    return value != nullptr ? value
                            : value = site_.graph.insertGetAttr(owner, name);
  }

  Value* valueOf(size_t index) {
    const Premise& premise = premises_.values[index];
    if (premise.owner == Premise::kArgument) {
      return site_.graph.inputs()[premise.slot];
    }
    if (values_[index] == nullptr) {
      Value* owner = valueOf(premise.owner);
      values_[index] = attribute(
          owner,
          owner->type()->expect<ClassType>()->getAttributeName(premise.slot),
          premise.is_assigned);
    }
    return values_[index];
  }

  // Autocast is on for one kind of device, so we ask where the first argument
  // is, and where the first weight is.
  std::vector<Value*> tensorsOnItsDevices(const Module& module) {
    std::vector<Value*> tensors;
    const auto inputs = site_.graph.inputs();
    const auto input =
        std::find_if(inputs.begin(), inputs.end(), isTensorValue);
    if (input != inputs.end()) {
      tensors.push_back(*input);
    }
    for (const auto& each : module.named_attributes()) {
      if (!each.value.isTensor() || !each.value.toTensor().defined() ||
          each.value.toTensor().dim() == 0) {
        continue;
      }
      Value* value = inputs[0];
      for (const std::string& name : split(each.name, '.')) {
        const auto type = value->type()->cast<ClassType>();
        if (type && type->hasAttribute(name)) {
          value =
              attribute(value, name, !type->getAttribute(name)->is_module());
        }
      }
      if (isTensorValue(value)) {
        tensors.push_back(value);
        break;
      }
    }
    if (tensors.empty()) {
      tensors.push_back(emitHelper("on_default_device", site_, {}));
    }
    return tensors;
  }

  const Call& site_;
  const Premises& premises_;
  std::vector<Value*> values_;
  std::map<std::pair<Value*, std::string>, Value*> attributes_;
};

// In place of one that an earlier conversion has added.
Function& addMethod(
    const Module& module,
    const std::string& name,
    const std::shared_ptr<Graph>& graph) {
  const c10::QualifiedName full_name(module.type()->name().value(), name);
  const auto unit = module._ivalue()->compilation_unit();
  if (module.type()->findMethod(name) != nullptr) {
    module.type()->unsafeRemoveMethod(name);
    unit->unsafeRemoveMethod(full_name);
  }
  Function* method = unit->create_function(full_name, graph);
  module.type()->addMethod(method);
  return *method;
}

Function& addGeneralVersion(const Module& module, Function& method) {
  const std::string name = kGeneralPrefix + method.name();
  const FunctionSchema& schema = method.getSchema();
  return addMethod(module, name, graphOf(method)->copy())
      .setSchema({name, "", schema.arguments(), schema.returns()});
}

Value* emitMethodCall(
    Function& method,
    at::ArrayRef<Value*> arguments,
    const Call& site) {
  return site.graph.insertNode(site.graph.create(prim::CallMethod, arguments))
      ->s_(attr::name, method.name())
      ->setSourceRange(site.loc)
      ->output()
      ->setType(graphOf(method)->outputs()[0]->type());
}

Value* emitGeneralCall(Function& general, const Call& site) {
  Graph& graph = site.graph;
  const auto interface = InterfaceType::create(
      c10::QualifiedName(
          c10::QualifiedName(kBackportPrefix), "with" + general.name()),
      /*is_module=*/true);
  std::vector<Argument> formals;
  for (const Argument& formal : general.getSchema().arguments()) {
    formals.emplace_back(
        formal.name(), formals.empty() ? interface : formal.type());
  }
  interface->addMethod(FunctionSchema(
      general.name(), "", formals, general.getSchema().returns()));

  std::vector<Value*> inputs = graph.inputs().vec();
  // Alias analysis accepts a module as an interface only by way of an Optional.
  // The optimizer would drop both casts, and then know the method.
  inputs[0] = graph.insertUncheckedCast(
      graph.insertUncheckedCast(inputs[0], OptionalType::create(interface)),
      interface);
  hideArgument(inputs[0]->node(), 0, nullptr);
  return emitMethodCall(general, inputs, site);
}

void addEntryCheck(
    const Module& module,
    Function& method,
    const Situation& situation,
    LoadCost& cost) {
  const Specialization specialized = specialize(method, situation);
  Function* general = &generalVersionOf(method);
  if (general == &method) {
    if (!specialized.has_faster_forms &&
        !paysOff(*graphOf(method), *specialized.graph, cost)) {
      return;
    }
    general = &addGeneralVersion(module, method);
  }
  cost = cost.with(*specialized.graph);

  Graph graph;
  for (const Value* input : graphOf(method)->inputs()) {
    graph.addInput()->setType(input->type());
  }
  const auto context = LoadContext::forBackport(true, runPasses);
  const SourceRange nowhere;
  const Call site{*context, nowhere, graph, "", {}};
  PremiseCheck check(site, specialized.premises);
  Node* branch = graph.insertNode(graph.create(prim::If, {check.emit(module)}));
  graph.registerOutput(
      branch->output()->setType(graphOf(method)->outputs()[0]->type()));
  Block* fitting = branch->addBlock();
  graph.setInsertPoint(fitting);
  // In the arm itself, all of its variables would count in the LoadCost.
  const std::vector<Value*> arguments =
      check.shareTensorsWith(*specialized.graph);
  fitting->registerOutput(emitMethodCall(
      addMethod(
          module,
          kAddedPrefix + ("specialized_" + method.name()),
          specialized.graph),
      arguments,
      site));
  Block* other = branch->addBlock();
  graph.setInsertPoint(other);
  other->registerOutput(emitGeneralCall(*general, site));
  replaceBody(*graphOf(method), graph);
}

} // namespace

void addEntryChecks(const Module& module, bool is_for_gpu, bool faster_forms) {
  const IValue self = module._ivalue();
  const std::vector<ModuleTensor> tensors = tensorsOf(module);
  const bool is_in_half =
      std::any_of(tensors.begin(), tensors.end(), [](const ModuleTensor& each) {
        return isWithin(factsOfTensor(each.tensor).dtypes, kLowDtypes);
      });
  Situation situation;
  situation.purpose = Purpose::Archive;
  situation.arguments = self;
  situation.other_arguments = is_in_half ? kAnyDtype : kOrdinaryDtypes;
  situation.device = is_for_gpu ? DeviceKind::Gpu : DeviceKind::Unknown;
  situation.for_later_releases = true;
  situation.with_faster_forms = faster_forms;
  const auto methods =
      c10::filter(module.type()->methods(), [&](Function* method) {
        return !startsWith(method->name(), "__") &&
            !startsWith(method->name(), kAddedPrefix) &&
            (faster_forms || canBeSpecialized(*method));
      });
  LoadCost cost;
  for (Function* method : methods) {
    addEntryCheck(module, *method, situation, cost);
  }
}

} // namespace compat
} // namespace jit
} // namespace torch
