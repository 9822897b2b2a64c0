#include <torch/csrc/jit/compat/ops/run_time_choices.h>

#include <torch/csrc/jit/compat/ops/backport_compiler.h>
#include <torch/csrc/jit/compat/support/settings.h>
#include <torch/csrc/jit/compat/support/text.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

// The newer meaning must neither write nor raise here, since the archive may
// want the older one.
Value* emitComparison(
    const BackportUse& use,
    const Plan& older,
    const Binding& binding,
    const Call& call) {
  const MaybePlan newer = planBackport(use, call, RunTimeChecks::Forbidden);
  if (binding.schema().is_mutable() || !newer ||
      newer->kind == Finding::Kind::NoBackport) {
    return call.graph.insertConstant(true);
  }
  return emitHelper("differ", call, {older.emit(call), newer->emit(call)});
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
  const Backport* function = Registry::get().function(name);
  TORCH_CHECK(function, kMessagePrefix, "no backport is named ", name);
  std::vector<Value*> inputs;
  for (const Backport::Parameter& parameter : function->parameters) {
    const int source =
        binding.schema().argumentIndexWithName(parameter.name).value();
    const bool is_none = binding.isOmitted(source) &&
        startsWith(parameter.annotation, "Optional[");
    inputs.push_back(
        is_none ? call.graph.insertConstant(IValue())
                : binding.emit(source, call));
  }
  const CompiledBackport* compiled = compileBackport(
      call.context, *function, call.op, fmap(inputs, [](Value* input) {
        return unshapedType(input->type());
      }));
  TORCH_CHECK(compiled->function, kMessagePrefix, compiled->refusal);
  return emitBackport(*compiled, call, inputs);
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

MaybePlan planWarning(
    const BackportUse& use,
    const Call& call,
    const Plan& older,
    bool newer_wins) {
  const auto binding =
      bindToBackport(*use.function, call, RunTimeChecks::Allowed);
  if (!binding) {
    return c10::nullopt;
  }
  const std::string warning = c10::str(
      kMessagePrefix,
      "PyTorch ",
      use.fixed_in.str(),
      " changed what ",
      call.op,
      " gives for these arguments, and the archive does not tell which release "
      "wrote it. ",
      newer_wins ? "The newer meaning is used." : "The older meaning stays.",
      " To settle it, set "
      "LIBTORCH_COMPAT_EXPORTER to the release that exported the model.");
  return Plan{
      Finding::Kind::AmbiguousMeaning,
      "Its meaning changed in " + use.fixed_in.str() +
          ", and the archive may be older or newer. " +
          (newer_wins ? "The newer one is used." : "The runtime's stays.") +
          " The model warns if that matters for a call.",
      [&use, warning, older, binding = *binding](const Call& call) {
        Value* differs = use.when.empty()
            ? emitComparison(use, older, binding, call)
            : emitCondition(use.when, binding, call);
        return emitHelper(
            "warn_if", call, {differs, call.graph.insertConstant(warning)});
      }};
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
