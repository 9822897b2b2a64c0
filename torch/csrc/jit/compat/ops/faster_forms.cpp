#include <torch/csrc/jit/compat/ops/faster_forms.h>

#include <torch/csrc/jit/compat/ops/run_time_choices.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

bool isOne(const IValue& value) {
  if (!value.isList()) {
    return value.isInt() && value.toInt() == 1;
  }
  const c10::ArrayRef<IValue> items = value.toListRef();
  return std::all_of(items.begin(), items.end(), isOne);
}

bool isRuledOut(
    const BackportUse& use,
    const Binding& binding,
    const Call& call) {
  const auto index = binding.schema().argumentIndexWithName(use.unless_one);
  return index &&
      (binding.isOmitted(*index) ||
       isOne(constantArgument(call.arguments[binding.placeOf(*index)].value)
                 .value_or(IValue())));
}

Value* emitFirstThatWins(
    at::ArrayRef<BackportUse> uses,
    const Call& call,
    const std::function<Value*()>& ordinary) {
  if (uses.empty()) {
    return ordinary();
  }
  const BackportUse& use = uses.front();
  const auto others = [&]() -> std::vector<Value*> {
    return {emitFirstThatWins(uses.slice(1), call, ordinary)};
  };
  const auto binding =
      bindToBackport(*use.function, call, RunTimeChecks::Forbidden);
  if (!runtimeIsIn({use.broken_from, use.fixed_in}) || !binding ||
      isRuledOut(use, *binding, call)) {
    return others()[0];
  }
  const auto form = [&]() -> std::vector<Value*> {
    return {planBackport(use, call, RunTimeChecks::Forbidden)->emit(call)};
  };
  return emitChoice(
      call, emitCondition(use.when, *binding, call), form, others);
}

} // namespace

Value* emitWithFasterForms(
    const Call& call,
    const std::function<Value*()>& ordinary) {
  return emitFirstThatWins(
      Registry::get().fasterForms(call.op), call, ordinary);
}

} // namespace compat
} // namespace jit
} // namespace torch
