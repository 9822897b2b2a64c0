#include <torch/csrc/jit/compat/ops/choose.h>

#include <torch/csrc/jit/compat/ops/module_index.h>
#include <torch/csrc/jit/compat/ops/refusals.h>
#include <torch/csrc/jit/compat/ops/run_time_choices.h>
#include <torch/csrc/jit/compat/ops/unsettled_meanings.h>
#include <torch/csrc/jit/compat/ops/upgraders.h>
#include <torch/csrc/jit/compat/support/settings.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <torch/csrc/jit/frontend/error_report.h>
#include <torch/csrc/jit/runtime/operator.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

// Whether the result has the type that it has in the exporter. An implicit
// conversion can pick another overload, such as frexp of a float for a tensor.
bool isExportersResult(const Value* result, const Call& call) {
  const std::vector<Binding> bindings = Binding::toNewest(call);
  const TypePtr expected =
      bindings.empty() ? nullptr : bindings[0].resultType();
  return !expected || result->type()->isSubtypeOf(expected);
}

bool fixesThisRuntime(const BackportUse& use) {
  return use.kind != BackportUse::Kind::Missing &&
      runtimeIsIn({use.broken_from, use.fixed_in});
}

// One change may have a function for this runtime, and another that works only
// on later ones.
bool hasFunctionForThisRuntime(const BackportUse& change, const Call& call) {
  const std::vector<BackportUse>& uses = Registry::get().uses(call.op);
  return change.kind == BackportUse::Kind::Changed &&
      std::any_of(uses.begin(), uses.end(), [&](const BackportUse& use) {
           return use.kind == change.kind && use.fixed_in == change.fixed_in &&
               fixesThisRuntime(use);
         });
}

// A converted archive also needs the fixes for later releases, but only for
// operators that this runtime has. It replaces the others by backports anyway.
bool fixesWhereItMayRun(const BackportUse& use, const Call& call) {
  return fixesThisRuntime(use) ||
      (use.kind != BackportUse::Kind::Missing &&
       call.context.mayRunIn({use.broken_from, use.fixed_in}) &&
       !hasFunctionForThisRuntime(use, call) &&
       !getAllOperatorsFor(Symbol::fromQualString(call.op)).empty());
}

// Fixing errors and garbage does no harm to an archive that turns out to be the
// runtime's own. Another meaning would, and so would other rounding.
bool exporterWants(const BackportUse& use, const LoadContext& context) {
  const Release oldest = context.report.oldest_exporter;
  const Release newest = context.report.newest_exporter;
  switch (use.kind) {
    case BackportUse::Kind::Fix:
    case BackportUse::Kind::Gradient:
      return context.mayBeNewer();
    case BackportUse::Kind::Refined:
      // Archives from 2.1 on look alike. For one of those we assume the newest
      // release, unless it may be the runtime's own.
      return use.fixed_in <= oldest ||
          (context.isNewer() && kByteOrderSince <= oldest &&
           (use.fixed_in <= newest || use.fixed_in == kFutureRelease));
    case BackportUse::Kind::OlderMeaning:
      return newest < use.fixed_in;
    case BackportUse::Kind::OlderSubgradient:
      // Either is valid, so it takes an exporter that is named.
      return newest < use.fixed_in && oldest == newest;
    default:
      return use.fixed_in <= oldest;
  }
}

// A backport has the newer meaning too, unless it says otherwise.
bool mayGetNewerMeaning(const BackportUse& use, const Call& call) {
  const LoadContext& context = call.context;
  return context.converted_format < 3 &&
      (context.mayRunIn({use.fixed_in, kFutureRelease}) ||
       (use.kind == BackportUse::Kind::OlderMeaning && context.mayBeNewer() &&
        !isNative(call)));
}

bool applies(const BackportUse& use, const Call& call) {
  const LoadContext& context = call.context;
  return (!use.complex_only || context.traits.makes_complex) &&
      exporterWants(use, context) &&
      (use.isForNewerRuntimes() ? mayGetNewerMeaning(use, call)
                                : fixesWhereItMayRun(use, call)) &&
      (use.only_if.empty() || !isRuledOutByConstants(use, call));
}

class Chooser {
 public:
  Chooser(LoadContext& context, const Backport* caller)
      : context_(context), caller_(caller) {}

  // For an operator that the runtime has, but with a narrower or other meaning.
  MaybePlan fix(const Call& call) const {
    if (context_.isBackport()) {
      return nextFix(call);
    }
    if (auto plan = fixedGradient(call)) {
      return plan;
    }
    return fixedValue(call);
  }

  MaybePlan unfixed(const Call& call) const {
    if (isNative(call)) {
      return Plan{Finding::Kind::MissingFeature, kSupplied, &Call::emitStock};
    }
    return replacement(call);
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
      for (const BackportUse& use : Registry::get().uses(call.op)) {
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

  Value* carryOut(const Plan& plan, const Call& call) const {
    // One function may fix the operator on one runtime, and supply it on
    // another.
    if (plan.kind == Finding::Kind::EdgeCase && context_.wantsPlaces() &&
        !isNative(call)) {
      context_.note(
          Finding::Kind::MissingFeature, call.op, kSupplied, call.loc);
    } else {
      context_.note(plan.kind, call.op, plan.detail, call.loc);
    }
    return plan.emit(call);
  }

 private:
  MaybePlan fixedGradient(const Call& call) const {
    if (!fixes_gradients_) {
      return c10::nullopt;
    }
    Chooser of_values = *this;
    of_values.fixes_gradients_ = false;
    for (const BackportUse& use : Registry::get().uses(call.op)) {
      if (use.givesOnlyGradient() && applies(use, call)) {
        const MaybePlan value = of_values.anyPlan(call);
        if (auto plan = value ? planGradient(use, call, *value) : value) {
          return plan;
        }
      }
    }
    // In place, only a call that autograd follows goes by way of a new tensor.
    const MaybePlan by_copy = withoutInPlace(call.op).empty()
        ? c10::nullopt
        : planVariant(
              call, [this](const Call& base) { return fixedGradient(base); });
    const MaybePlan plain = by_copy ? of_values.anyPlan(call) : by_copy;
    return plain ? planIfDifferentiated(*by_copy, *plain) : plain;
  }

  MaybePlan fixedValue(const Call& call) const {
    if (auto plan = planUpgrader(call)) {
      return plan;
    }
    for (const BackportUse& use : Registry::get().uses(call.op)) {
      if (!use.givesOnlyGradient() && applies(use, call)) {
        const auto checks = use.kind == BackportUse::Kind::Changed
            ? RunTimeChecks::Allowed
            : RunTimeChecks::Forbidden;
        if (auto plan = planBackport(use, call, checks)) {
          return plan;
        }
      }
    }
    return planVariant(call, [this](const Call& base) { return fix(base); });
  }

  // What OP means inside a backport: the next @fix for the operator after that
  // backport. So each fault of an operator can have a function of its own.
  MaybePlan nextFix(const Call& call) const {
    const auto& forms = Registry::get().fasterForms(call.op);
    bool past_caller =
        std::any_of(forms.begin(), forms.end(), [&](const BackportUse& form) {
          return form.function == caller_;
        });
    for (const BackportUse& use : Registry::get().uses(call.op)) {
      if (use.function == caller_) {
        past_caller = true;
      } else if (
          past_caller && use.kind == BackportUse::Kind::Fix &&
          fixesWhereItMayRun(use, call)) {
        if (auto plan = planBackport(use, call, RunTimeChecks::Forbidden)) {
          return plan;
        }
      }
    }
    return c10::nullopt;
  }

  MaybePlan anyPlan(const Call& call) const {
    const MaybePlan plan = fix(call);
    return plan ? plan : unfixed(call);
  }

  LoadContext& context_;
  const Backport* caller_;
  bool fixes_gradients_ = true;
};

} // namespace

Value* emitChosen(
    const Call& call,
    const Backport* caller,
    const std::function<Value*()>& emit_stock) {
  LoadContext& context = call.context;
  const Chooser chooser(context, caller);
  if (const auto plan = planUsersBackport(call)) {
    return chooser.carryOut(*plan, call);
  }
  if (!context.isBackport()) {
    checkUnsettledMeanings(
        call, [&](const Call& each) { return chooser.unfixed(each); });
  }
  if (const auto plan = chooser.fix(call)) {
    return chooser.carryOut(*plan, call);
  }
  // The runtime's implicit conversions can make a newer overload pass for an
  // older one, so they come last unless the archive is the runtime's own.
  if (context.mayBeNewer()) {
    if (isNative(call)) {
      return emit_stock();
    }
    if (const auto plan = chooser.replacement(call)) {
      return chooser.carryOut(*plan, call);
    }
  }
  try {
    Value* result = emit_stock();
    if (context.mayBeNewer() && !isExportersResult(result, call)) {
      throw ErrorReport(call.loc)
          << "Only an overload with another result fits.";
    }
    return result;
  } catch (const ErrorReport&) {
    if (const auto plan = chooser.replacement(call)) {
      return chooser.carryOut(*plan, call);
    }
    const Plan refusal = planRefusal(call);
    if (refusal.emit) {
      return chooser.carryOut(refusal, call);
    }
    if (context.options.keep_going) {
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

} // namespace compat
} // namespace jit
} // namespace torch
