#include <torch/csrc/jit/compat/specialize/specialize.h>

#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/passes/passes.h>
#include <torch/csrc/jit/compat/specialize/copier.h>
#include <torch/csrc/jit/compat/specialize/inference.h>

#include <torch/csrc/jit/passes/dead_code_elimination.h>

#include <unordered_set>

namespace torch {
namespace jit {
namespace compat {
namespace {

const Node* findNewerCodeIn(
    Function& function,
    std::unordered_set<const Function*>& seen) {
  const Node* found = nullptr;
  function.ensure_defined();
  findNode(graphOf(function)->block(), [&](const Node* node) {
    Function* callee = calleeOf(*node);
    if (mayBeNewerCode(node->sourceRange())) {
      found = node;
    } else if (callee != nullptr && seen.insert(callee).second) {
      found = findNewerCodeIn(*callee, seen);
    }
    return found != nullptr;
  });
  return found;
}

// The branches that hid calls from the optimizer were decided like any other.
// With the whole graph in view, the passes need far fewer.
Specialization finish(
    const std::shared_ptr<Graph>& graph,
    KnownValues& values) {
  const Situation& situation = values.situation;
  const auto context =
      LoadContext::forBackport(situation.for_later_releases, runPasses);
  context->specialized = SpecializedGraph{
      values.factsByValue(),
      situation.purpose != Purpose::Call && !situation.without_gradients,
      situation.purpose == Purpose::Freezing};
  std::unordered_set<Symbol> kinds;
  forEachNode(graph->block(), [&](const Node* node) {
    if (node->kind().is_aten() && kinds.insert(node->kind()).second) {
      context->traits.addCall(node->kind().toQualString());
    }
  });
  context->traits.writes_in_place |= values.survey.reshapes_in_place;
  runPasses(graph, *context);
  EliminateDeadCode(graph->block());
  return {
      graph,
      {std::move(values.premises), values.survey.contained},
      values.survey.has_opaque_calls,
      situation.with_faster_forms && addFasterForms(graph, *context)};
}

} // namespace

Specialization specialize(Function& function, const Situation& situation) {
  Survey survey;
  while (true) {
    const auto graph = std::make_shared<Graph>();
    KnownValues values(*graph, situation, survey);
    copyUndecided(generalVersionOf(function), *graph, values);
    if (!values.must_start_again) {
      return finish(graph, values);
    }
  }
}

Function& generalVersionOf(Function& function) {
  const auto inputs = graphOf(function)->inputs();
  const auto owner =
      inputs.empty() ? nullptr : inputs[0]->type()->cast<ClassType>();
  Function* general = owner && owner->findMethod(function.name()) == &function
      ? owner->findMethod(kGeneralPrefix + function.name())
      : nullptr;
  return general != nullptr ? *general : function;
}

const Node* findNewerCode(Function& function) {
  std::unordered_set<const Function*> seen;
  return findNewerCodeIn(function, seen);
}

bool canBeSpecialized(Function& function) {
  return &generalVersionOf(function) != &function ||
      findNewerCode(function) != nullptr;
}

} // namespace compat
} // namespace jit
} // namespace torch
