#include <torch/csrc/jit/compat/convert/blocked_methods.h>

#include <torch/csrc/jit/compat/core/runtime.h>
#include <torch/csrc/jit/compat/support/settings.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <torch/csrc/jit/api/module.h>
#include <torch/csrc/jit/ir/constants.h>

#include <algorithm>
#include <iterator>
#include <unordered_map>

namespace torch {
namespace jit {
namespace compat {
namespace {

// What holds for every way through a block.
struct Fate {
  bool is_refused = false;
  std::set<std::string> refusals;
  bool fails = false; // With an error of the model's own, and before a refusal.

  void append(const Fate& next) {
    fails = !is_refused && next.fails;
    is_refused |= next.is_refused;
    refusals.insert(next.refusals.begin(), next.refusals.end());
  }
};

// An arm that fails, as that of an `assert` does, is no way to finish.
Fate eitherOf(const Fate& a, const Fate& b) {
  if (a.fails || b.fails) {
    return a.fails ? b : a;
  }
  Fate common;
  common.is_refused = a.is_refused && b.is_refused;
  std::set_intersection(
      a.refusals.begin(),
      a.refusals.end(),
      b.refusals.begin(),
      b.refusals.end(),
      std::inserter(common.refusals, common.refusals.end()));
  return common;
}

class FateReader {
 public:
  const Fate& of(Function& function) {
    const auto entry = known_.emplace(&function, Fate());
    Fate& fate = entry.first->second;
    if (entry.second) {
      fate = of(*graphOf(function)->block());
    }
    return fate;
  }

 private:
  Fate of(const Block& block) {
    Fate fate;
    for (const Node* node : block.nodes()) {
      if (!fate.fails) {
        fate.append(of(*node));
      }
    }
    return fate;
  }

  // The body of a loop may never run.
  Fate of(const Node& node) {
    Fate fate;
    const bool raises = node.kind() == prim::RaiseException;
    if ((raises || node.kind() == prim::Print) && !node.inputs().empty()) {
      const bool has_text = node.input(0)->type()->kind() == StringType::Kind;
      const std::string message =
          has_text ? constant_as<std::string>(node.input(0)).value_or("") : "";
      fate.is_refused = startsWith(message, kMessagePrefix);
      fate.fails = raises && !fate.is_refused;
      if (fate.is_refused) {
        fate.refusals = {message.substr(sizeof(kMessagePrefix) - 1)};
      }
    } else if (node.kind() == prim::If) {
      fate = eitherOf(of(*node.blocks()[0]), of(*node.blocks()[1]));
    } else if (Function* callee = calleeOf(node)) {
      fate = of(*callee);
    } else if (node.kind() == prim::fork) {
      fate = of(*node.g(attr::Subgraph)->block());
    }
    return fate;
  }

  std::unordered_map<const Function*, Fate> known_;
};

} // namespace

void findBlockedMethods(const Module& module, ModuleSummary& summary) {
  FateReader reader;
  bool can_finish = false;
  for (const Method& method : module.get_methods()) {
    if (startsWith(method.name(), "__") ||
        startsWith(method.name(), kAddedPrefix)) {
      continue;
    }
    const Fate& fate = reader.of(method.function());
    summary.always_reached.insert(fate.refusals.begin(), fate.refusals.end());
    can_finish |= !fate.is_refused && !fate.fails;
    if (fate.is_refused) {
      summary.blocked_methods.push_back(method.name());
    }
  }
  summary.is_blocked = !can_finish && !summary.blocked_methods.empty();
}

} // namespace compat
} // namespace jit
} // namespace torch
