#include <torch/csrc/jit/compat/ops/upgraders.h>

#include <torch/csrc/jit/compat/support/text.h>

#include <torch/csrc/jit/frontend/resolver.h>
#include <torch/csrc/jit/frontend/schema_matching.h>

#include <mutex>

namespace torch {
namespace jit {
namespace compat {
namespace {

// Backports outlive the module and may call upgraders, so these have to as
// well.
Function& compiledUpgrader(const Backport& upgrader) {
  static auto& mutex = *new std::mutex;
  static auto& unit = *new CompilationUnit;
  const c10::QualifiedName prefix(kUpgraderPrefix);
  const c10::QualifiedName name(prefix, upgrader.name);
  const std::lock_guard<std::mutex> lock(mutex);
  if (unit.find_function(name) == nullptr) {
    unit.define(prefix, sourceOfUpgrader(upgrader), nativeResolver(), nullptr);
  }
  return unit.get_function(name);
}

Finding::Kind kindOfUpgrade(const BackportUse& use, const Call& call) {
  if (!isNative(call)) {
    return Finding::Kind::MissingFeature;
  }
  return call.context.report.newest_exporter < use.fixed_in
      ? Finding::Kind::ChangedMeaning
      : Finding::Kind::EdgeCase;
}

} // namespace

// TorchScript cannot ask for its release, and refuses an unknown operator even
// in a branch that never runs. But it skips a branch that `isinstance` rules
// out. These two operators took only numbers at first, so that their result's
// type tells the release while the code is compiled.
std::string sourceOfUpgrader(const Backport& upgrader) {
  std::string source = upgrader.header + upgrader.body + "\n";
  replaceAll(
      source,
      "SINCE_1_8",
      "isinstance(torch.copysign(torch.ones([1]), torch.ones([1])), Tensor)");
  replaceAll(
      source,
      "SINCE_1_9",
      "isinstance(torch.frexp(torch.ones([1]))[0], Tensor)");
  return source;
}

Value* callUpgrader(
    const Backport& upgrader,
    Graph& graph,
    const SourceRange& loc,
    std::vector<Value*> inputs) {
  Function& function = compiledUpgrader(upgrader);
  MatchedSchema match;
  match.inputs = std::move(inputs);
  match.return_types = {function.getSchema().returns().at(0).type()};
  Value* result = graph.insertFunctionCall(&function, match);
  result->node()->setSourceRange(loc);
  return result;
}

MaybePlan planUpgrader(const Call& call) {
  if (call.context.converted_format >= 2) {
    return c10::nullopt;
  }
  for (const auto& each : Registry::get().upgraders()) {
    const BackportUse& use = each.second;
    if (!runtimeIsIn({use.fixed_in, kFutureRelease}) ||
        use.fixed_in <= call.context.report.oldest_exporter ||
        each.first.compare(0, each.first.find('.'), call.op) != 0) {
      continue;
    }
    const auto binding =
        Binding::of(compiledUpgrader(*use.function).getSchema(), call);
    if (!binding) {
      continue;
    }
    return Plan{
        kindOfUpgrade(use, call),
        "PyTorch " + use.fixed_in.str() +
            " removed it, or this form of it. The drop-in supplies it.",
        [&use, binding = *binding](const Call& call) {
          return callUpgrader(
              *use.function, call.graph, call.loc, binding.emitAll(call));
        }};
  }
  return c10::nullopt;
}

} // namespace compat
} // namespace jit
} // namespace torch
