#include <torch/csrc/jit/compat/convert/upgraders.h>

#include <torch/csrc/jit/compat/convert/module_values.h>
#include <torch/csrc/jit/compat/core/runtime.h>
#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/ops/upgraders.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <cstring>
#include <set>

namespace torch {
namespace jit {
namespace compat {
namespace {

const Backport* upgraderFor(const Node& node) {
  const FunctionSchema* schema = node.maybeSchema();
  if (schema == nullptr) {
    return nullptr;
  }
  const std::string op = c10::toString(schema->operator_name());
  for (const auto& each : Registry::get().upgraders()) {
    // An overload may have gained arguments over the releases.
    const BackportUse& use = each.second;
    if (each.first == op && kRuntime < use.fixed_in &&
        use.function->parameters.size() == node.inputs().size()) {
      return use.function;
    }
  }
  return nullptr;
}

void replaceByCall(Node& node, const Backport& upgrader) {
  Graph& graph = *node.owningGraph();
  const WithInsertPoint guard(&node);
  Node* last =
      callUpgrader(upgrader, graph, node.sourceRange(), node.inputs().vec())
          ->node();
  if (node.outputs().size() > 1) {
    last = graph.insertNode(graph.createTupleUnpack(last->output()))
               ->setSourceRange(node.sourceRange());
  }
  node.replaceAllUsesWith(last);
  node.destroy();
}

} // namespace

void callUpgraders(const Module& module) {
  std::vector<Function*> pending = functionsOf(module);
  std::set<const Function*> seen;
  for (size_t i = 0; i < pending.size(); ++i) {
    Function& function = *pending[i];
    // A model that was converted before has upgraders already.
    if (!function.isGraphFunction() ||
        function.qualname().prefix() == kUpgraderPrefix ||
        !seen.insert(&function).second) {
      continue;
    }
    forEachNode(graphOf(function)->block(), [&](Node* node) {
      // The backports are not among the module's own functions.
      if (node->kind() == prim::CallFunction) {
        pending.push_back(
            node->input(0)->type()->expect<FunctionType>()->function());
      } else if (const Backport* upgrader = upgraderFor(*node)) {
        replaceByCall(*node, *upgrader);
      }
    });
  }
}

std::string withAllBranches(const std::string& saved) {
  std::string text;
  for (size_t start = 0; start < saved.size();) {
    const size_t end = std::min(saved.find("\ndef ", start), saved.size()) + 1;
    const std::string function = saved.substr(start, end - start);
    const size_t name = std::strlen("def ");
    const Backport* upgrader = Registry::get().function(
        function.substr(name, function.find('(') - name));
    // An archive that was converted before may have one that is ours no longer.
    text += upgrader != nullptr ? sourceOfUpgrader(*upgrader) : function;
    start = end;
  }
  return text;
}

} // namespace compat
} // namespace jit
} // namespace torch
