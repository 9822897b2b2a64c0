#include <torch/csrc/jit/compat/ops/refusals.h>

#include <torch/csrc/jit/compat/ops/backport_compiler.h>
#include <torch/csrc/jit/compat/support/text.h>
#include <torch/csrc/jit/compat/tables/tables.h>

#include <torch/csrc/jit/frontend/builtin_functions.h>
#include <torch/csrc/jit/frontend/script_type_parser.h>
#include <torch/csrc/jit/runtime/operator.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

bool hasOverloads(const std::string& op) {
  return !getAllOperatorsFor(Symbol::fromQualString(op)).empty();
}

const std::vector<BackportUse>& usersUses(
    const std::string& op,
    const LoadContext& context) {
  return context.users_backports != nullptr ? context.users_backports->uses(op)
                                            : Registry::get().uses("");
}

TypePtr guessedResult(const Call& call) {
  const auto guess = call.context.result_types.find(call.op);
  try {
    if (guess != call.context.result_types.end()) {
      return ScriptTypeParser().parseType(guess->second);
    }
  } catch (const ErrorReport&) {
    // A class of the archive's, which no operator gives.
  }
  return TensorType::get();
}

// A function for the user's file, without its body.
std::string stubFor(const Call& call, const TypePtr& result) {
  std::vector<std::string> parameters;
  for (const Call::Argument& argument : call.arguments) {
    const TypePtr type = argument.value->type();
    parameters.push_back(
        (argument.keyword.empty() ? c10::str("arg", parameters.size())
                                  : argument.keyword) +
        ": " +
        (type->kind() == NoneType::Kind
             ? "Optional[Tensor]"
             : unshapedType(type)->annotation_str()));
  }
  std::string name = call.op;
  replaceAll(name, "::", "_");
  return c10::str(
      "@backport(\"",
      call.op,
      "\")\ndef ",
      name,
      "(",
      join(parameters),
      ") -> ",
      result->kind() == NoneType::Kind ? "None" : result->annotation_str(),
      ":\n    raise NotImplementedError(\"",
      call.op,
      "\")");
}

std::string howToSupply(const Call& call, const TypePtr& result) {
  std::string text;
  for (const BackportUse& use : usersUses(call.op, call.context)) {
    text += " The function " + use.function->name + " in " +
        use.function->file + " does not take these arguments.";
  }
  return text +
      (call.context.options.for_later_releases
           ? " Or fill in this stub, and convert with --backports FILE:\n"
           : " Or fill in this stub, and name its file with "
             "LIBTORCH_COMPAT_BACKPORTS or --backports:\n") +
      stubFor(call, result);
}

} // namespace

bool isUnknownOperator(const std::string& op, const LoadContext& context) {
  const Registry& ours = Registry::get();
  return !hasOverloads(op) && !startsWith(op, kHelperNamespace) &&
      ours.uses(op).empty() && ours.aliasTarget(op) == nullptr &&
      usersUses(op, context).empty() && schemaLines(op).empty() &&
      getAllBuiltinFunctionsFor(Symbol::fromQualString(op)).empty() &&
      std::none_of(
          ours.upgraders().begin(),
          ours.upgraders().end(),
          [&](const auto& each) {
            return each.first.substr(0, each.first.find('.')) == op;
          });
}

Plan planRefusal(const Call& call) {
  const std::vector<Binding> bindings = Binding::toNewest(call);
  const TypePtr known = bindings.empty() ? nullptr : bindings[0].resultType();
  const TypePtr result = known ? known : guessedResult(call);
  const bool has_others = hasOverloads(call.op);
  if (!has_others && !isPyTorchOperator(call.op)) {
    return planRaise(
        Finding::Kind::MissingLibrary,
        call.op + " comes from an operator library that is not loaded: " +
            call.op.substr(0, call.op.find(':')) +
            (call.context.options.for_later_releases
                 ? ". Convert with --load-library FILE."
                 : ". Load that library, built for this LibTorch, before the "
                   "model.") +
            howToSupply(call, result),
        result);
  }
  const std::string why = c10::str(
      "LibTorch ",
      kRuntime.str(),
      " has no ",
      call.op,
      has_others ? " for these arguments" : "",
      ", and there is no backport. Export the model without it, or use ",
      call.context.mayBeNewer() ? "a newer LibTorch."
                                : "the LibTorch that exported it.");
  if (!bindings.empty()) {
    return planRaise(Finding::Kind::NoBackport, why, result);
  }
  // In one of our backports it is a bug, which must not pass for a refusal.
  if (has_others || call.context.isBackport()) {
    call.context.note(Finding::Kind::Unloadable, call.op, why, call.loc);
    return {Finding::Kind::Unloadable, why, nullptr};
  }
  return planRaise(
      Finding::Kind::NoBackport, why + howToSupply(call, result), result);
}

} // namespace compat
} // namespace jit
} // namespace torch
