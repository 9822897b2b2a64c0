#include <torch/csrc/jit/compat/ops/run_time_choices.h>

#include <torch/csrc/jit/compat/ops/backport_compiler.h>
#include <torch/csrc/jit/compat/support/settings.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <torch/csrc/jit/runtime/graph_executor.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

const Backport& functionNamed(const std::string& name) {
  const Backport* function = Registry::get().function(name);
  TORCH_CHECK(function, kMessagePrefix, "no backport is named ", name);
  return *function;
}

// An optional argument that the call leaves out is None, because defaults
// change too.
std::vector<Value*> emitInputs(
    const Backport& condition,
    const Binding& binding,
    const Call& call) {
  return fmap(condition.parameters, [&](const Backport::Parameter& parameter) {
    const int source =
        binding.schema().argumentIndexWithName(parameter.name).value();
    return binding.isOmitted(source) &&
            startsWith(parameter.annotation, "Optional[")
        ? call.graph.insertConstant(IValue())
        : binding.emit(source, call);
  });
}

const CompiledBackport& compileCondition(
    const Backport& condition,
    const Call& call,
    const std::vector<Value*>& inputs) {
  const CompiledBackport* compiled = compileBackport(
      call.context, condition, call.op, fmap(inputs, [](Value* input) {
        return unshapedType(input->type());
      }));
  TORCH_CHECK(compiled->function, kMessagePrefix, compiled->refusal);
  return *compiled;
}

bool isKnownToBeFalse(
    const Backport& condition,
    const Binding& binding,
    const Call& call) {
  const auto& parameters = condition.parameters;
  if (std::any_of(parameters.begin(), parameters.end(), [](const auto& each) {
        return contains(each.annotation, "Tensor");
      })) {
    return false;
  }
  const std::vector<Value*> inputs = emitInputs(condition, binding, call);
  Stack stack;
  for (Value* input : inputs) {
    const auto constant = constantArgument(input);
    if (!constant) {
      return false;
    }
    stack.push_back(*constant);
  }
  const GraphOptimizerEnabledGuard optimizer(false);
  compileCondition(condition, call, inputs).function->run(stack);
  return !stack.back().toBool();
}

bool isTensor(const Value* value) {
  return value->type()->isSubtypeOf(TensorType::get());
}

std::vector<Value*> partsOf(Value* result) {
  return isTensor(result) ? std::vector<Value*>{result}
                          : createTupleUnpack(result).vec();
}

Value* emitWithGradient(
    const Call& call,
    Value* differs,
    const Plan& value,
    const Plan& formula) {
  Value* wanted = emitRequiresGrad(call);
  const auto combined = [&] {
    Call detached = call;
    for (Call::Argument& argument : detached.arguments) {
      if (isTensor(argument.value)) {
        argument.value = emitHelper("detached", call, {argument.value});
      }
    }
    std::vector<Value*> parts = partsOf(value.emit(detached));
    const std::vector<Value*> formulas = partsOf(formula.emit(call));
    for (size_t i = 0; i < parts.size(); ++i) {
      parts[i] = emitHelper("with_gradient_of", call, {parts[i], formulas[i]});
    }
    return parts;
  };
  return emitChoice(
      call,
      emitHelper("needs_formula", call, {differs, wanted}),
      combined,
      [&] { return partsOf(value.emit(call)); });
}

} // namespace

Value* emitCondition(
    const std::string& name,
    const Binding& binding,
    const Call& call) {
  const Backport& condition = functionNamed(name);
  const std::vector<Value*> inputs = emitInputs(condition, binding, call);
  return emitBackport(compileCondition(condition, call, inputs), call, inputs);
}

bool isRuledOutByConstants(const BackportUse& use, const Call& call) {
  if (use.only_if.empty() && use.when.empty()) {
    return false;
  }
  const auto binding =
      bindToBackport(*use.function, call, RunTimeChecks::Allowed);
  const auto is_false = [&](const std::string& name) {
    return !name.empty() &&
        isKnownToBeFalse(functionNamed(name), *binding, call);
  };
  return binding && (is_false(use.only_if) || is_false(use.when));
}

Value* emitChoice(
    const Call& call,
    Value* condition,
    const std::function<std::vector<Value*>()>& first,
    const std::function<std::vector<Value*>()>& second) {
  Graph& graph = call.graph;
  Node* branch = graph.insertNode(graph.create(prim::If, {condition}, 0))
                     ->setSourceRange(call.loc);
  for (const auto& emit : {first, second}) {
    Block* block = branch->addBlock();
    const WithInsertPoint inside(block);
    for (Value* part : emit()) {
      block->registerOutput(part);
    }
  }
  while (branch->outputs().size() < branch->blocks()[0]->outputs().size()) {
    branch->addOutput()->setType(TensorType::get());
  }
  return branch->outputs().size() == 1
      ? branch->output()
      : graph.insertNode(graph.createTuple(branch->outputs()))->output();
}

Value* emitRequiresGrad(const Call& call) {
  Value* wanted = call.graph.insertConstant(false);
  for (const Call::Argument& argument : call.arguments) {
    if (isTensor(argument.value)) {
      wanted = emitHelper("or_requires_grad", call, {wanted, argument.value});
    }
  }
  return wanted;
}

MaybePlan planIfDifferentiated(const Plan& differentiated, const Plan& plain) {
  Plan plan =
      plain.kind == Finding::Kind::MissingFeature ? differentiated : plain;
  plan.emit = [differentiated, plain](const Call& call) {
    Value* always = call.graph.insertConstant(true);
    return emitChoice(
        call,
        emitHelper("needs_formula", call, {always, emitRequiresGrad(call)}),
        [&] { return partsOf(differentiated.emit(call)); },
        [&] { return partsOf(plain.emit(call)); });
  };
  return plan;
}

MaybePlan planGradient(
    const BackportUse& use,
    const Call& call,
    const Plan& value) {
  const auto binding =
      bindToBackport(*use.function, call, RunTimeChecks::Forbidden);
  MaybePlan formula = planBackport(use, call, RunTimeChecks::Forbidden);
  if (!formula || value.kind == Finding::Kind::NoBackport) {
    return c10::nullopt;
  }
  if (formula->kind == Finding::Kind::NoBackport) {
    return formula;
  }
  // If the value is the runtime's own, only the gradient is worth a finding.
  const Plan& reported =
      value.kind == Finding::Kind::MissingFeature && isNative(call) ? *formula
                                                                    : value;
  return Plan{
      reported.kind,
      reported.detail,
      [&use, value, formula = *formula, binding = *binding](const Call& call) {
        Value* differs = use.when.empty()
            ? call.graph.insertConstant(true)
            : emitCondition(use.when, binding, call);
        return emitWithGradient(call, differs, value, formula);
      }};
}

} // namespace compat
} // namespace jit
} // namespace torch
