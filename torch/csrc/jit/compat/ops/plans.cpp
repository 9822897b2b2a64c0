#include <torch/csrc/jit/compat/ops/plans.h>

#include <torch/csrc/jit/compat/ops/backport_compiler.h>
#include <torch/csrc/jit/compat/ops/newest_schemas.h>
#include <torch/csrc/jit/compat/ops/run_time_choices.h>
#include <torch/csrc/jit/compat/support/settings.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <torch/csrc/jit/runtime/operator.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

// Which of the exporter's arguments go where, and which are left behind.
struct Passing {
  static constexpr int kNothing = -1;

  Binding binding;
  std::vector<int> sources; // For each parameter of the callee.
  std::vector<size_t> checked;

  // False if an argument that matters would be lost.
  bool leaveOutRest(const Call& call, RunTimeChecks checks) {
    for (size_t i = 0; i < binding.schema().arguments().size(); ++i) {
      if (std::count(sources.begin(), sources.end(), static_cast<int>(i)) > 0) {
        continue;
      }
      const auto verdict = binding.atDefault(i, call);
      if (verdict == Binding::AtDefault::KnownAtRunTime &&
          checks == RunTimeChecks::Allowed) {
        checked.push_back(i);
      } else if (verdict != Binding::AtDefault::Yes) {
        return false;
      }
    }
    return true;
  }

  std::string caveat() const {
    std::string text;
    for (const size_t i : checked) {
      text += " Raises unless `" + binding.schema().arguments()[i].name() +
          "` is at its default.";
    }
    return text;
  }

  void emitChecks(const Call& call) const {
    for (const size_t i : checked) {
      const std::string why = c10::str(
          call.op,
          " supports only the default of `",
          binding.schema().arguments()[i].name(),
          "` on LibTorch ",
          kRuntime.str(),
          ".");
      emitHelper(
          "require_default",
          call,
          {binding.emit(i, call),
           call.graph.insertConstant(binding.defaultValue(i)),
           call.graph.insertConstant(why)});
    }
  }
};

constexpr int Passing::kNothing;

int indexOf(const FunctionSchema& schema, const std::string& name) {
  return schema.argumentIndexWithName(name).value_or(Passing::kNothing);
}

// The table has few schemas of other libraries, and those change with their
// versions. So for such an operator the function's own header is a schema too.
std::vector<Binding> bindingsFor(const Backport& function, const Call& call) {
  std::vector<Binding> bindings = Binding::toNewest(call);
  if (bindings.empty() && !isPyTorchOperator(call.op) &&
      function.rest_from == Backport::kNoRest) {
    if (auto own = Binding::of(signatureOf(function), call)) {
      bindings.push_back(std::move(*own));
    }
  }
  return bindings;
}

c10::optional<Passing> passToBackport(
    const Backport& function,
    const Call& call,
    RunTimeChecks checks) {
  for (Binding& binding : bindingsFor(function, call)) {
    Passing passing{std::move(binding), {}, {}};
    for (const Backport::Parameter& parameter : function.parameters) {
      const int source = indexOf(passing.binding.schema(), parameter.name);
      if (source == Passing::kNothing ||
          !fitsAnnotation(
              passing.binding.type(source, call), parameter.annotation)) {
        break;
      }
      passing.sources.push_back(source);
    }
    if (passing.sources.size() < function.parameters.size()) {
      continue;
    }
    const auto& formals = passing.binding.schema().arguments();
    for (size_t i = function.rest_from;
         i < formals.size() && !formals[i].kwarg_only();
         ++i) {
      passing.sources.push_back(static_cast<int>(i));
    }
    if (passing.leaveOutRest(call, checks)) {
      return passing;
    }
  }
  return c10::nullopt;
}

// By name; or by position, for an argument that was only renamed.
int counterpart(
    const FunctionSchema& older,
    size_t index,
    const FunctionSchema& newest) {
  const Argument& formal = older.arguments()[index];
  const int named = indexOf(newest, formal.name());
  if (named != Passing::kNothing || index >= newest.arguments().size()) {
    return named;
  }
  const Argument& same_place = newest.arguments()[index];
  const bool renamed = indexOf(older, same_place.name()) == Passing::kNothing &&
      *same_place.type() == *formal.type() && !formal.default_value();
  return renamed ? static_cast<int>(index) : Passing::kNothing;
}

c10::optional<Passing> passToOverload(
    const FunctionSchema& older,
    const Binding& binding,
    const Call& call,
    RunTimeChecks checks) {
  Passing passing{binding, {}, {}};
  c10::TypeEnv variables;
  for (size_t i = 0; i < older.arguments().size(); ++i) {
    const Argument& formal = older.arguments()[i];
    int source = counterpart(older, i, binding.schema());
    // Such as a None where the runtime wants a number.
    if (source != Passing::kNothing &&
        !fits(binding.type(source, call), formal, variables)) {
      source = Passing::kNothing;
    }
    if (source == Passing::kNothing && !formal.default_value()) {
      return c10::nullopt;
    }
    passing.sources.push_back(source);
  }
  if (older.returns().size() != binding.schema().returns().size() ||
      !passing.leaveOutRest(call, checks)) {
    return c10::nullopt;
  }
  return passing;
}

Value* emitOlderOverload(
    const FunctionSchema& older,
    const Passing& passing,
    const Call& call) {
  passing.emitChecks(call);
  Call result = call.as(call.op, {});
  for (size_t i = 0; i < older.arguments().size(); ++i) {
    const Argument& formal = older.arguments()[i];
    const int source = passing.sources[i];
    result.arguments.push_back(
        {source == Passing::kNothing
             ? call.graph.insertConstant(*formal.default_value())
             : passing.binding.emit(source, call),
         formal.kwarg_only() ? formal.name() : ""});
  }
  return result.emitStock();
}

// Copying a view onto the tensor that it views would scramble it.
bool givesNewTensor(const Call& call) {
  const std::vector<Binding> bindings = Binding::toNewest(call);
  if (bindings.empty()) {
    return false;
  }
  const auto& results = bindings[0].schema().returns();
  return results.size() == 1 && results[0].type()->kind() == TensorType::Kind &&
      !results[0].alias_info();
}

// Whether the argument is a list of tensors, or an optional one.
bool containsTensors(const Call::Argument& argument) {
  const auto types = argument.value->type()->containedTypes();
  return std::any_of(types.begin(), types.end(), [](const TypePtr& type) {
    return type->isSubtypeOf(OptionalType::ofTensor());
  });
}

// Writes the result of a call into its first argument.
Value* emitInPlace(const Plan& plan, const Call& call) {
  Value* self = call.arguments.at(0).value;
  Call on_copy = call;
  on_copy.arguments[0].value = emitHelper("kept_for_backward", call, {self});
  Value* result = plan.emit(on_copy);
  // Up to 1.11, whatever a stock optimizer has differentiated requires a
  // gradient, and some views refuse to take such a tensor.
  if (call.context.options.for_later_releases &&
      std::none_of(
          call.arguments.begin(), call.arguments.end(), containsTensors)) {
    result =
        emitHelper("detached_unless", call, {emitRequiresGrad(call), result});
  }
  return emitHelper("write_in_place", call, {self, result});
}

// The kind and the detail of its finding.
std::pair<Finding::Kind, std::string> purposeOf(const BackportUse& use) {
  switch (use.kind) {
    case BackportUse::Kind::Missing:
      return {Finding::Kind::MissingFeature, kSupplied};
    case BackportUse::Kind::Changed:
      return {
          Finding::Kind::ChangedMeaning,
          "PyTorch " + use.fixed_in.str() +
              " changed its result for some arguments. The drop-in gives the "
              "newer one."};
    case BackportUse::Kind::OlderMeaning:
      return {
          Finding::Kind::ChangedMeaning,
          "PyTorch " + use.fixed_in.str() +
              " changed its result for some arguments. The drop-in keeps the "
              "older one."};
    case BackportUse::Kind::Fix:
      return {
          Finding::Kind::EdgeCase,
          "This runtime fails or goes wrong on some inputs."};
    case BackportUse::Kind::Refined:
      return {
          Finding::Kind::EdgeCase,
          "This runtime rounds, or orders ties, in another way."};
    default:
      return {Finding::Kind::EdgeCase, "This runtime's gradient can differ."};
  }
}

Call withoutLastArgument(Call call) {
  call.arguments.pop_back();
  return call;
}

} // namespace

c10::optional<Binding> bindToBackport(
    const Backport& function,
    const Call& call,
    RunTimeChecks checks) {
  const auto passing = passToBackport(function, call, checks);
  return passing ? c10::make_optional(passing->binding) : c10::nullopt;
}

MaybePlan planBackport(
    const BackportUse& use,
    const Call& call,
    RunTimeChecks checks) {
  const auto passing = passToBackport(*use.function, call, checks);
  if (!passing) {
    return c10::nullopt;
  }
  const CompiledBackport* compiled = compileBackport(
      call.context,
      *use.function,
      call.op,
      fmap(passing->sources, [&](int source) {
        return passing->binding.type(source, call);
      }));
  if (compiled == nullptr) {
    return c10::nullopt;
  }
  if (!compiled->refusal.empty()) {
    return planRaise(
        Finding::Kind::NoBackport,
        compiled->refusal,
        passing->binding.resultType());
  }

  const auto purpose = purposeOf(use);
  return Plan{
      use.rare ? Finding::Kind::EdgeCase : purpose.first,
      purpose.second + passing->caveat(),
      [&use, compiled, passing = *passing](const Call& call) {
        if (isLogging()) {
          log(call.op + " is given by the backport " + use.function->name);
        }
        passing.emitChecks(call);
        return emitBackport(
            *compiled, call, fmap(passing.sources, [&](int source) {
              return passing.binding.emit(source, call);
            }));
      }};
}

MaybePlan planUsersBackport(const Call& call) {
  const Registry* users = call.context.users_backports;
  if (users == nullptr || users->uses(call.op).empty() || isNative(call)) {
    return c10::nullopt;
  }
  for (const BackportUse& use : users->uses(call.op)) {
    const auto binding = Binding::of(signatureOf(*use.function), call);
    const CompiledBackport* compiled = binding
        ? compileBackport(call.context, *use.function, "", {})
        : nullptr;
    if (compiled != nullptr) {
      return Plan{
          Finding::Kind::MissingFeature,
          "The function " + use.function->name + " in " + use.function->file +
              " supplies it.",
          [compiled, binding = *binding](const Call& call) {
            return emitBackport(*compiled, call, binding.emitAll(call));
          }};
    }
  }
  return c10::nullopt;
}

MaybePlan planOlderOverload(const Call& call, RunTimeChecks checks) {
  const FunctionSchema* older = nullptr;
  c10::optional<Passing> best;
  for (const Binding& binding : Binding::toNewest(call)) {
    for (const auto& overload :
         getAllOperatorsFor(Symbol::fromQualString(call.op))) {
      auto passing = passToOverload(overload->schema(), binding, call, checks);
      if (passing &&
          (!best || passing->checked.size() < best->checked.size())) {
        older = &overload->schema();
        best = std::move(passing);
      }
    }
  }
  if (!best) {
    return c10::nullopt;
  }
  return Plan{
      Finding::Kind::MissingFeature,
      "This runtime lacks some of its arguments. The drop-in leaves them out." +
          best->caveat(),
      [older, passing = *best](const Call& call) {
        return emitOlderOverload(*older, passing, call);
      }};
}

MaybePlan planVariant(const Call& call, const Planner& plan_base) {
  MaybePlan plan;
  const std::string functional = withoutInPlace(call.op);
  if (const std::string* target = Registry::get().aliasTarget(call.op)) {
    if ((plan = plan_base(call.as(*target)))) {
      plan->emit = [base = plan->emit, target](const Call& call) {
        return base(call.as(*target));
      };
    }
  } else if (
      !call.arguments.empty() && call.arguments.back().keyword == "out") {
    const Call without_out = withoutLastArgument(call);
    if ((plan = plan_base(without_out)) && givesNewTensor(without_out)) {
      plan->emit = [base = plan->emit](const Call& call) {
        return emitHelper(
            "write_out",
            call,
            {call.arguments.back().value, base(withoutLastArgument(call))});
      };
    } else {
      return c10::nullopt;
    }
  } else if (!functional.empty()) {
    if ((plan = plan_base(call.as(functional))) &&
        givesNewTensor(call.as(functional))) {
      plan->emit = [base = *plan, functional](const Call& call) {
        return emitInPlace(base, call.as(functional));
      };
    } else {
      return c10::nullopt;
    }
  } else if (endsWith(call.op, "_copy")) {
    const std::string view = call.op.substr(0, call.op.size() - 5);
    if ((plan = plan_base(call.as(view))) && !givesNewTensor(call.as(view))) {
      plan->emit = [base = plan->emit, view](const Call& call) {
        return emitHelper("copy_of_view", call, {base(call.as(view))});
      };
    } else {
      return c10::nullopt;
    }
  }
  return plan;
}

Plan planRaise(
    Finding::Kind kind,
    const std::string& why,
    const TypePtr& result) {
  const auto emit = [why, result](const Call& call) {
    Graph& graph = call.graph;
    Value* message = graph.insertConstant(kMessagePrefix + why);
    if (call.context.options.keep_going) {
      // A raise would cut off what follows. findBlockedMethods takes this for
      // one.
      graph.insertNode(graph.create(prim::Print, {message}, 0));
    } else {
      call.as("prim::RaiseException", {{message, ""}}).emitStock();
    }
    Node* unreached =
        graph.createUninitialized(result ? result : TensorType::get());
    return graph.insertNode(unreached)->output();
  };
  return {kind, why, emit};
}

} // namespace compat
} // namespace jit
} // namespace torch
