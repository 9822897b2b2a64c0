#include <torch/csrc/jit/compat/ops/faster_forms.h>

#include <torch/csrc/jit/compat/ops/run_time_choices.h>

#include <ATen/Context.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

// An archive that may be the runtime's own must round as it does on stock.
bool wantsFasterForms(const LoadContext& context) {
  return context.options.is_inspected ? context.options.faster_forms
                                      : context.isNewer() && !at::hasMKLDNN();
}

// Whether it is the constant 1, or a list of those.
bool isKnownToBeOne(Value* value) {
  const auto items = value->node()->inputs();
  return value->node()->kind() == prim::ListConstruct
      ? std::all_of(items.begin(), items.end(), isKnownToBeOne)
      : value->type()->kind() == IntType::Kind &&
          constant_as<int64_t>(value) == int64_t{1};
}

bool isRuledOut(
    const BackportUse& use,
    const Binding& binding,
    const Call& call) {
  const auto index = binding.schema().argumentIndexWithName(use.unless_one);
  return index &&
      (binding.isOmitted(*index) ||
       isKnownToBeOne(call.arguments[binding.placeOf(*index)].value));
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
  return wantsFasterForms(call.context)
      ? emitFirstThatWins(Registry::get().fasterForms(call.op), call, ordinary)
      : ordinary();
}

} // namespace compat
} // namespace jit
} // namespace torch
