#include <torch/csrc/jit/compat/convert/upgraders.h>

#include <torch/csrc/jit/compat/core/runtime.h>
#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/ops/registry.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <torch/csrc/jit/frontend/resolver.h>
#include <torch/csrc/jit/frontend/schema_matching.h>

#include <set>

namespace torch {
namespace jit {
namespace compat {
namespace {

constexpr char kUpgraderPrefix[] = "__torch__.libtorch_compat.stand_ins";

// TorchScript cannot ask for its release, and refuses an unknown operator even
// in a branch that never runs. But it skips a branch that `isinstance` rules
// out. These two operators took only numbers at first, so that their result's
// type tells the release while the code is compiled.
std::string sourceOf(const Backport& upgrader) {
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

// Backports outlive the module and may call upgraders, so these have to as
// well.
Function& compiled(const Backport& upgrader) {
  static auto& unit = *new CompilationUnit;
  const c10::QualifiedName prefix(kUpgraderPrefix);
  const c10::QualifiedName name(prefix, upgrader.name);
  if (unit.find_function(name) == nullptr) {
    unit.define(prefix, sourceOf(upgrader), nativeResolver(), nullptr);
  }
  return unit.get_function(name);
}

void replaceByCall(Node& node, Function& function) {
  Graph& graph = *node.owningGraph();
  const WithInsertPoint guard(&node);
  MatchedSchema match;
  match.inputs = node.inputs().vec();
  match.return_types = {function.getSchema().returns().at(0).type()};
  Node* last = graph.insertFunctionCall(&function, match)->node();
  last->setSourceRange(node.sourceRange());
  if (node.outputs().size() > 1) {
    last = graph.insertNode(graph.createTupleUnpack(last->output()))
               ->setSourceRange(node.sourceRange());
  }
  node.replaceAllUsesWith(last);
  node.destroy();
}

} // namespace

void callUpgraders(const Module& module) {
  std::vector<Function*> pending =
      module._ivalue()->compilation_unit()->get_functions();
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
        replaceByCall(*node, compiled(*upgrader));
      }
    });
  }
}

std::string withAllBranches(const std::string& saved) {
  std::string text;
  for (const auto& each : Registry::get().upgraders()) {
    const Backport& upgrader = *each.second.function;
    if (contains(saved, "def " + upgrader.name + "(")) {
      text += sourceOf(upgrader);
    }
  }
  return text;
}

} // namespace compat
} // namespace jit
} // namespace torch
