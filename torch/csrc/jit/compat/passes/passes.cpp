#include <torch/csrc/jit/compat/passes/passes.h>

#include <torch/csrc/jit/compat/core/stock.h>
#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/support/settings.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

// It gives aliases such as `torch.absolute` their usual names, by which the
// later passes know them.
bool runStockNormalizeOps(const std::shared_ptr<Graph>& graph, LoadContext&) {
  stock.normalize(graph);
  return false;
}

struct NamedPass {
  const char* name;
  GraphPass* run;
  bool on_backports;
};

// keep_branches_apart comes before the passes that add branches of their own,
// and the last two after those that add nodes beside a call.
constexpr NamedPass kPasses[] = {
    {"resolve_autocast", resolveAutocast, false},
    {"normalize_ops", runStockNormalizeOps, false},
    {"detach_in_no_grad", detachInNoGrad, false},
    {"write_through_conjugates", writeThroughConjugates, false},
    {"fold_integer_tests", foldIntegerTests, false},
    {"keep_branches_apart", keepBranchesApart, true},
    {"declare_skipped_loops", declareSkippedLoops, true},
    {"hide_inferred_types", hideInferredTypes, true},
    {"hide_neutral_operands", hideNeutralOperands, true},
    {"isolate_calls", isolateCalls, true},
    {"declare_effects", declareEffects, true},
};

std::string describeFunction(Graph& graph) {
  std::string place;
  findNode(graph.block(), [&](const Node* node) {
    place = archivePlace(node->sourceRange());
    return !place.empty();
  });
  return "the function at " + place;
}

void logGraph(Graph& graph, const std::string& when) {
  log(describeFunction(graph) + " " + when + ":\n" +
      graph.toString(/*print_source_locations=*/false));
}

} // namespace

void runPasses(const std::shared_ptr<Graph>& graph, LoadContext& context) {
  if (logsGraphAfter("emit")) {
    logGraph(*graph, "after emit");
  }
  for (const NamedPass& pass : kPasses) {
    if (context.isBackport() && !pass.on_backports) {
      continue;
    }
    const bool changed = pass.run(graph, context);
    if (!isLogging()) {
      continue;
    }
    if (changed) {
      log(c10::str(
          "the pass ", pass.name, " changed ", describeFunction(*graph)));
    }
    if (logsGraphAfter(pass.name)) {
      logGraph(*graph, c10::str("after ", pass.name));
    }
  }
}

} // namespace compat
} // namespace jit
} // namespace torch
