#include <torch/csrc/jit/compat/operators/emit.h>

#include <torch/csrc/jit/compat/operators/autocast.h>
#include <torch/csrc/jit/compat/operators/backport_compiler.h>
#include <torch/csrc/jit/compat/operators/faster_forms.h>
#include <torch/csrc/jit/compat/operators/low_precision.h>
#include <torch/csrc/jit/compat/operators/missing_types.h>
#include <torch/csrc/jit/compat/operators/module_index.h>
#include <torch/csrc/jit/compat/operators/newest_schemas.h>
#include <torch/csrc/jit/compat/operators/replaced_dtypes.h>
#include <torch/csrc/jit/compat/operators/run_time_choices.h>
#include <torch/csrc/jit/compat/operators/traced_numbers.h>
#include <torch/csrc/jit/compat/settings.h>
#include <torch/csrc/jit/compat/source/text.h>

#include <torch/csrc/jit/runtime/operator.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

bool isPyTorchOperator(const std::string& op) {
  return startsWith(op, "aten::") || startsWith(op, "prim::") ||
      startsWith(op, "quantized::") || startsWith(op, "prepacked::");
}

// A conversion can lead from frexp of a tensor to frexp of a float.
bool isExportersResult(const Value* result, const Call& call) {
  const std::vector<Binding> bindings = Binding::toNewest(call);
  const TypePtr expected =
      bindings.empty() ? nullptr : bindings[0].resultType();
  return !expected || result->type()->isSubtypeOf(expected);
}

bool makesComplex(const std::string& op) {
  return startsWith(op, "aten::fft_") || endsWith(op, "complex") ||
      op == "aten::polar" || op == "aten::stft";
}

bool reshapesInPlace(const std::string& op) {
  return endsWith(op, "squeeze_") || op == "aten::transpose_" ||
      op == "aten::t_" || op == "aten::resize_";
}

bool correctsThisRuntime(const BackportUse& use) {
  return use.kind != BackportUse::Kind::Missing && kRuntime < use.since &&
      use.broken_from <= kRuntime;
}

// An operator that this runtime lacks is not in what it saves either.
bool correctsWhereItMayRun(const BackportUse& use, const Call& call) {
  return correctsThisRuntime(use) ||
      (use.kind != BackportUse::Kind::Missing &&
       mayRunIn({use.broken_from, use.since}) &&
       !getAllOperatorsFor(Symbol::fromQualString(call.op)).empty());
}

class Chooser {
 public:
  // `caller` is the backport whose OP is being called, if one is.
  Chooser(Origin& origin, const Backport* caller)
      : origin_(origin), report_(origin.report), caller_(caller) {}

  bool mayBeFromNewerRelease() const {
    return origin_.isBackport() || kRuntime < report_.newest_exporter;
  }

  // For an operator that the runtime has, but with a narrower or other meaning.
  MaybePlan correction(const Call& call) const {
    if (origin_.isBackport()) {
      return nextWidening(call);
    }
    for (const BackportUse& use : BackportIndex::get().uses(call.op)) {
      if (use.givesOnlyGradient() && applies(use, call)) {
        const MaybePlan corrected = correctedValue(call);
        const MaybePlan value = corrected ? corrected : uncorrected(call);
        if (auto plan = value ? planGradient(use, call, *value) : value) {
          return plan;
        }
      }
    }
    return correctedValue(call);
  }

  // Emits the warning for a meaning that the archive cannot settle, if the call
  // or the one that it is a variant of has such a meaning.
  void warnOfAmbiguity(const Call& call) const {
    for (const BackportUse& use : BackportIndex::get().uses(call.op)) {
      if (use.kind == BackportUse::Kind::Changed && correctsThisRuntime(use) &&
          isUnsettled(use)) {
        const bool newer_wins = wantsNewerMeaning(use);
        const MaybePlan older = newer_wins ? uncorrected(call) : anyPlan(call);
        if (const auto plan =
                older ? planWarning(use, call, *older, newer_wins) : older) {
          carryOut(*plan, call);
          return;
        }
      }
    }
    planVariant(call, [this](const Call& base) -> MaybePlan {
      warnOfAmbiguity(base);
      return c10::nullopt;
    });
  }

  // The worker keeps floor_divide's meaning. For the other operators there is
  // no function that gives the older one.
  void noteLaterChange(const Call& call) const {
    for (const BackportUse& use : BackportIndex::get().uses(call.op)) {
      if (use.kind == BackportUse::Kind::Changed && correctsThisRuntime(use) &&
          report_.newest_exporter < use.since &&
          call.op != "aten::floor_divide" &&
          planBackport(use, call, RunTimeChecks::Allowed)) {
        note(
            origin_,
            Finding::Action::Backported,
            call.op,
            kChangesLater + use.since.str() + ".",
            call.loc);
      }
    }
  }

  // For a call that no overload of the runtime's takes. The cheapest comes
  // first.
  MaybePlan replacement(const Call& call) const {
    if (auto plan = planModuleIndex(call)) {
      return plan;
    }
    for (const auto checks :
         {RunTimeChecks::Forbidden, RunTimeChecks::Allowed}) {
      MaybePlan plan = planOlderOverload(call, checks);
      if (plan && checks == RunTimeChecks::Forbidden) {
        return plan;
      }
      for (const BackportUse& use : BackportIndex::get().uses(call.op)) {
        if (use.kind == BackportUse::Kind::Missing) {
          if (auto backport = planBackport(use, call, checks)) {
            return backport;
          }
        }
      }
      if (checks == RunTimeChecks::Forbidden) {
        plan = planVariant(
            call, [this](const Call& base) { return anyPlan(base); });
      }
      if (plan) {
        return plan;
      }
    }
    return c10::nullopt;
  }

  // Without the type of its result, the code after the call cannot be compiled.
  Plan refusal(const Call& call) const {
    const std::vector<Binding> bindings = Binding::toNewest(call);
    const bool has_others =
        !getAllOperatorsFor(Symbol::fromQualString(call.op)).empty();
    const bool needs_library = !isPyTorchOperator(call.op) && !has_others;
    const std::string why = needs_library
        ? call.op +
            " comes from an operator library that is not loaded. Load that "
            "library, built for this LibTorch, before the model."
        : c10::str(
              "LibTorch ",
              kRuntime.str(),
              " has no ",
              call.op,
              has_others ? " for these arguments" : "",
              ", and there is no backport. Export the model without it, or use "
              "a newer LibTorch.");
    if (!bindings.empty()) {
      return planRaise(
          needs_library ? Finding::Action::NeedsLibrary
                        : Finding::Action::RaisesIfReached,
          why,
          bindings[0].resultType());
    }
    note(
        origin_,
        needs_library ? Finding::Action::NeedsLibrary
                      : Finding::Action::Refused,
        call.op,
        why,
        call.loc);
    return {Finding::Action::Refused, why, nullptr};
  }

  Value* carryOut(const Plan& plan, const Call& call) const {
    // One function may both correct an operator and stand in for it.
    const bool stands_in = origin_.wantsPlaces() &&
        startsWith(plan.detail, kPrecaution) && !isNative(call);
    note(
        origin_,
        plan.action,
        call.op,
        stands_in ? kSupplied : plan.detail,
        call.loc);
    return plan.emit(call);
  }

 private:
  bool isUnsettled(const BackportUse& use) const {
    return report_.oldest_exporter < use.since &&
        use.since <= report_.newest_exporter;
  }

  // Among the releases whose archives look alike the newest is the best guess,
  // unless the archive may be the runtime's own.
  bool wantsNewerMeaning(const BackportUse& use) const {
    const Release oldest = report_.oldest_exporter;
    return use.since <= oldest ||
        (kRuntime < oldest && kByteOrderSince <= oldest &&
         (use.since <= report_.newest_exporter || use.since == kFutureRelease));
  }

  // Mending errors and garbage does no harm to an archive that turns out to be
  // the runtime's own. Another meaning would, and so would other rounding.
  bool applies(const BackportUse& use, const Call& call) const {
    if (!correctsWhereItMayRun(use, call) ||
        (use.complex_only && !origin_.makes_complex)) {
      return false;
    }
    return use.kind == BackportUse::Kind::Widened ||
            use.kind == BackportUse::Kind::Gradient
        ? mayBeFromNewerRelease()
        : wantsNewerMeaning(use);
  }

  MaybePlan correctedValue(const Call& call) const {
    for (const BackportUse& use : BackportIndex::get().uses(call.op)) {
      if (!use.givesOnlyGradient() && applies(use, call)) {
        const auto checks = use.kind == BackportUse::Kind::Changed
            ? RunTimeChecks::Allowed
            : RunTimeChecks::Forbidden;
        if (auto plan = planBackport(use, call, checks)) {
          return plan;
        }
      }
    }
    return planVariant(
        call, [this](const Call& base) { return correction(base); });
  }

  // Lets each fault of an operator have a function of its own.
  MaybePlan nextWidening(const Call& call) const {
    const auto& forms = BackportIndex::get().fasterForms(call.op);
    bool past_caller =
        std::any_of(forms.begin(), forms.end(), [&](const BackportUse& form) {
          return form.function == caller_;
        });
    for (const BackportUse& use : BackportIndex::get().uses(call.op)) {
      if (use.function == caller_) {
        past_caller = true;
      } else if (
          past_caller && use.kind == BackportUse::Kind::Widened &&
          correctsWhereItMayRun(use, call)) {
        if (auto plan = planBackport(use, call, RunTimeChecks::Forbidden)) {
          return plan;
        }
      }
    }
    return c10::nullopt;
  }

  MaybePlan anyPlan(const Call& call) const {
    const MaybePlan plan = correction(call);
    return plan ? plan : uncorrected(call);
  }

  MaybePlan uncorrected(const Call& call) const {
    if (isNative(call)) {
      return Plan{Finding::Action::Backported, kSupplied, &Call::emitStock};
    }
    return replacement(call);
  }

  Origin& origin_;
  const Report& report_;
  const Backport* caller_;
};

// `emit_stock` hands the call to the runtime.
Value* emitChosen(
    Origin& origin,
    const Backport* caller,
    const Call& call,
    const std::function<Value*()>& emit_stock) {
  const Chooser chooser(origin, caller);
  if (!origin.isBackport()) {
    chooser.warnOfAmbiguity(call);
    if (isForLaterReleases()) {
      chooser.noteLaterChange(call);
    }
  }
  if (const auto plan = chooser.correction(call)) {
    return chooser.carryOut(*plan, call);
  }
  // The runtime's implicit conversions can make a newer overload pass for an
  // older one, so they come last unless the archive is the runtime's own.
  if (chooser.mayBeFromNewerRelease()) {
    if (isNative(call)) {
      return emit_stock();
    }
    if (const auto plan = chooser.replacement(call)) {
      return chooser.carryOut(*plan, call);
    }
  }
  try {
    Value* result = emit_stock();
    if (chooser.mayBeFromNewerRelease() && !isExportersResult(result, call)) {
      throw ErrorReport(call.loc)
          << "Only an overload with another result fits.";
    }
    return result;
  } catch (const ErrorReport&) {
    if (const auto plan = chooser.replacement(call)) {
      return chooser.carryOut(*plan, call);
    }
    const Plan refusal = chooser.refusal(call);
    if (refusal.emit) {
      return chooser.carryOut(refusal, call);
    }
    if (origin.keepsGoing()) {
      // Most operators give a tensor. No raise: it would cut off what follows.
      return call.graph
          .insertNode(call.graph.createUninitialized(TensorType::get()))
          ->output();
    }
    // Stock's words come first, for those who search for them. From 1.12 on, an
    // ErrorReport does not show the exporter's source by itself.
    const std::string place = exporterPlace(call.loc);
    throw ErrorReport(call.loc)
        << (getAllOperatorsFor(Symbol::fromQualString(call.op)).empty()
                ? "Unknown builtin op: " + call.op
                : "Arguments for call are not valid")
        << ".\n"
        << kMessagePrefix << refusal.detail << "\nThe call is"
        << (place.empty() ? "" : " at " + place);
  }
}

} // namespace

Value* emitCall(
    const SourceRange& loc,
    Graph& graph,
    Symbol name,
    at::ArrayRef<NamedValue> args,
    at::ArrayRef<NamedValue> kwargs,
    const c10::optional<NamedValue>& self) {
  const auto origin = originOf(loc);
  if (!origin) {
    return stock.emit_call(loc, graph, name, args, kwargs, self);
  }

  Call call{loc, graph, name.toQualString(), {}};
  if (self) {
    call.arguments.push_back({self->value(graph), ""});
  }
  for (const NamedValue& arg : args) {
    call.arguments.push_back({arg.value(graph), ""});
  }
  for (const NamedValue& kwarg : kwargs) {
    call.arguments.push_back({kwarg.value(graph), kwarg.name()});
  }
  if (origin->isBackport() && startsWith(call.op, kHelperNamespace)) {
    return emitHelper(
        name.toUnqualString(),
        call,
        fmap(call.arguments, [](const Call::Argument& argument) {
          return argument.value;
        }));
  }

  const Backport* caller = origin->isBackport() ? resolveOp(call) : nullptr;
  if (caller != nullptr) {
    name = Symbol::fromQualString(call.op);
  }
  if (Value* result = emitMissingType(*origin, call)) {
    return result;
  }
  origin->makes_complex |= makesComplex(call.op);
  origin->reshapes_in_place |= reshapesInPlace(call.op);
  bool guarded = guardTypes(*origin, call);
  guarded |= replaceDtypes(*origin, call);
  guarded |= restoreTracedNumber(*origin, call);
  guarded |= markForAutocast(*origin, call);
  const auto emit_stock = [&] {
    return guarded ? call.emitStock()
                   : stock.emit_call(loc, graph, name, args, kwargs, self);
  };
  const auto emit_fastest = [&](const Call& each, const auto& to_runtime) {
    return emitWithFasterForms(*origin, each, [&] {
      return emitChosen(*origin, caller, each, to_runtime);
    });
  };
  const auto emit_widened = [&](const Call& widened) {
    return emit_fastest(widened, [&] { return widened.emitStock(); });
  };
  if (Value* result = emitInFloat32(*origin, call, emit_widened)) {
    return result;
  }
  return markAnswerForAutocast(*origin, call, emit_fastest(call, emit_stock));
}

Value* Call::emitStock() const {
  std::vector<NamedValue> positional;
  std::vector<NamedValue> keywords;
  for (const Argument& argument : arguments) {
    if (argument.keyword.empty()) {
      positional.emplace_back(loc, argument.value);
    } else {
      keywords.emplace_back(loc, argument.keyword, argument.value);
    }
  }
  return stock.emit_call(
      loc,
      graph,
      Symbol::fromQualString(op),
      positional,
      keywords,
      c10::nullopt);
}

} // namespace compat
} // namespace jit
} // namespace torch
