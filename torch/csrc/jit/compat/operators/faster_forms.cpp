#include <torch/csrc/jit/compat/operators/faster_forms.h>

#include <torch/csrc/jit/compat/operators/run_time_choices.h>

#include <ATen/Context.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

// An archive that may be the runtime's own keeps its bits. One that is to be
// saved may come to run where there is oneDNN.
bool wantsFasterForms(const Origin& origin) {
  if (origin.isBackport()) {
    return false;
  }
  return isForLaterReleases()
      ? Inspection::current()->faster_forms
      : kRuntime < origin.report.oldest_exporter && !at::hasMKLDNN();
}

bool hasOneGroup(const Binding& binding, const Call& call) {
  const int groups = binding.schema().argumentIndexWithName("groups").value();
  return binding.isOmitted(groups) ||
      constant_as<int64_t>(call.arguments[binding.placeOf(groups)].value) ==
      int64_t{1};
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
  if (!runtimeIsIn({use.broken_from, use.since}) || !binding ||
      (use.grouped_only && hasOneGroup(*binding, call))) {
    return others()[0];
  }
  const auto form = [&]() -> std::vector<Value*> {
    return {planBackport(use, call, RunTimeChecks::Forbidden)->emit(call)};
  };
  return emitChoice(
      call, emitCondition(use.differs, *binding, call), form, others);
}

} // namespace

Value* emitWithFasterForms(
    const Origin& origin,
    const Call& call,
    const std::function<Value*()>& ordinary) {
  return wantsFasterForms(origin)
      ? emitFirstThatWins(
            BackportIndex::get().fasterForms(call.op), call, ordinary)
      : ordinary();
}

} // namespace compat
} // namespace jit
} // namespace torch
