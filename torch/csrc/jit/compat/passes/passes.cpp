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

// A pass for one of these also runs on those before it.
enum class Code { Archive, Backport, Specialized };

struct NamedPass {
  const char* name;
  GraphPass* run;
  Code runs_up_to;
};

Code codeOf(const LoadContext& context) {
  if (context.specialized) {
    return Code::Specialized;
  }
  return context.isBackport() ? Code::Backport : Code::Archive;
}

// keep_branches_apart comes before the passes that add branches of their own,
// and the last two after those that add nodes beside a call.
constexpr NamedPass kPasses[] = {
    {"resolve_autocast", resolveAutocast, Code::Archive},
    {"normalize_ops", runStockNormalizeOps, Code::Archive},
    {"detach_in_no_grad", detachInNoGrad, Code::Archive},
    {"write_through_conjugates", writeThroughConjugates, Code::Archive},
    {"keep_branches_apart", keepBranchesApart, Code::Specialized},
    {"declare_skipped_loops", declareSkippedLoops, Code::Backport},
    {"hide_inferred_types", hideInferredTypes, Code::Specialized},
    {"hide_neutral_operands", hideNeutralOperands, Code::Specialized},
    {"isolate_calls", isolateCalls, Code::Specialized},
    {"declare_effects", declareEffects, Code::Specialized},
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
  const std::string first = context.specialized ? "specialize" : "emit";
  if (logsGraphAfter(first)) {
    logGraph(*graph, "after " + first);
  }
  for (const NamedPass& pass : kPasses) {
    if (pass.runs_up_to < codeOf(context)) {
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
