#include <torch/csrc/jit/compat/ops/unsettled_meanings.h>

#include <torch/csrc/jit/compat/ops/backport_compiler.h>
#include <torch/csrc/jit/compat/ops/run_time_choices.h>
#include <torch/csrc/jit/compat/tables/tables.h>

#include <algorithm>
#include <set>

namespace torch {
namespace jit {
namespace compat {
namespace {

// A change has an @older_meaning if its older result was valid. Otherwise that
// was a bug, and on a runtime that has mended it the newer result stands.
bool isUnsettled(const BackportUse& use, const Call& call) {
  const std::vector<BackportUse>& uses = Registry::get().uses(call.op);
  const auto is_its_older_meaning = [&](const BackportUse& other) {
    return other.kind == BackportUse::Kind::OlderMeaning &&
        other.fixed_in == use.fixed_in;
  };
  const bool matters = is_its_older_meaning(use) ||
      (use.kind == BackportUse::Kind::Changed &&
       runtimeIsIn({use.broken_from, use.fixed_in}) &&
       std::none_of(uses.begin(), uses.end(), is_its_older_meaning));
  const Report& report = call.context.report;
  return matters && report.oldest_exporter < use.fixed_in &&
      use.fixed_in <= report.newest_exporter;
}

// Null if the use does not apply to a call of these types.
Value* emitMeaningsDiffer(
    const BackportUse& use,
    const Call& call,
    const Planner& plan_runtime) {
  const auto binding =
      bindToBackport(*use.function, call, RunTimeChecks::Allowed);
  if (!binding) {
    return nullptr;
  }
  if (!use.when.empty()) {
    return emitCondition(use.when, *binding, call);
  }
  const MaybePlan older = plan_runtime(call);
  const MaybePlan newer = planBackport(use, call, RunTimeChecks::Allowed);
  return older && newer
      ? emitHelper("differ", call, {older->emit(call), newer->emit(call)})
      : nullptr;
}

std::string errorFor(const BackportUse& use, const Call& call) {
  return c10::str(
      "for these arguments, ",
      call.op,
      " gives one result up to PyTorch ",
      releaseBefore(use.fixed_in.str()),
      " and another from ",
      use.fixed_in.str(),
      " on, and the archive does not tell which release wrote it. ",
      call.context.options.for_later_releases
          ? "Convert the original again, and name that release with --exporter "
            "(or LIBTORCH_COMPAT_EXPORTER)."
          : "Set LIBTORCH_COMPAT_EXPORTER to that release (for torch-compat, "
            "--exporter).");
}

} // namespace

void checkUnsettledMeanings(const Call& call, const Planner& plan_runtime) {
  LoadContext& context = call.context;
  std::set<Release> checked;
  for (const BackportUse& use : Registry::get().uses(call.op)) {
    if (!isUnsettled(use, call) || checked.count(use.fixed_in) > 0 ||
        isRuledOutByConstants(use, call)) {
      continue;
    }
    if (Value* differ = emitMeaningsDiffer(use, call, plan_runtime)) {
      checked.insert(use.fixed_in);
      emitHelper(
          "refuse_if",
          call,
          {differ, call.graph.insertConstant(errorFor(use, call))});
      context.note(
          use.rare ? Finding::Kind::EdgeCase : Finding::Kind::AmbiguousMeaning,
          call.op,
          "Its meaning changed in " + use.fixed_in.str() +
              ", and the archive may be older or newer. A call raises if that "
              "matters for its values.",
          call.loc);
    }
  }
  // An alias or an in-place form has the meanings of its base.
  if (checked.empty()) {
    planVariant(call, [&](const Call& base) -> MaybePlan {
      checkUnsettledMeanings(base, plan_runtime);
      return c10::nullopt;
    });
  }
}

} // namespace compat
} // namespace jit
} // namespace torch
