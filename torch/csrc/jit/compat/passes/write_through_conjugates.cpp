// From 1.10 on, `conj` gives a view. Before that it gives a copy, so after a
// write to either tensor this brings the other up to date.
//
// Before:  z = torch.conj(y); z.mul_(2)
// After:   z = torch.conj(y); z.mul_(2); y.copy_(torch.conj(z))

#include <torch/csrc/jit/compat/ops/backport_compiler.h>
#include <torch/csrc/jit/compat/passes/passes.h>
#include <torch/csrc/jit/compat/passes/rewrites.h>

#include <unordered_map>

namespace torch {
namespace jit {
namespace compat {
namespace {

// The conjugate, as it leaves the branch that asks whether it is complex.
Value* resultOf(Node* conjugation) {
  const use_list& uses = conjugation->output()->uses();
  Node* branch = conjugation->owningBlock()->owningNode();
  const bool leaves = branch != nullptr && branch->kind() == prim::If &&
      uses.size() == 1 && uses[0].user->kind() == prim::Return &&
      conjugation->input()->node()->isBefore(branch);
  return leaves ? branch->output(uses[0].offset) : conjugation->output();
}

bool isInScopeOf(const Node* node, const Value* value) {
  const Block* block = node->owningBlock();
  while (block != value->node()->owningBlock() && block->owningNode()) {
    block = block->owningNode()->owningBlock();
  }
  return block == value->node()->owningBlock() && value->node()->isBefore(node);
}

class Conjugates {
 public:
  explicit Conjugates(LoadContext& context) : context_(context) {}

  void add(Node* conjugation) {
    Value* result = resultOf(conjugation);
    sources_[result] = conjugation->input();
    in_order_.push_back(result);
  }

  bool updateAfter(Node* write) {
    if (in_order_.empty() || !isWriteOrCall(*write)) {
      return false;
    }
    const WithInsertPoint guard(write->next());
    const FunctionSchema* schema = write->maybeSchema();
    bool changed = false;
    for (size_t i = 0; i < write->inputs().size(); ++i) {
      const bool is_written = schema == nullptr ||
          (i < schema->arguments().size() &&
           schema->arguments()[i].alias_info() &&
           schema->arguments()[i].alias_info()->isWrite());
      if (is_written && isTensorValue(write->input(i))) {
        changed |= spread(baseOf(write->input(i)), nullptr, write);
      }
    }
    return changed;
  }

 private:
  // The tensor that a value is a view of, short of a conjugation.
  Value* baseOf(Value* value) const {
    Node* node = value->node();
    if (sources_.count(value) > 0) {
      return value;
    }
    if (node->kind() == prim::If) {
      return baseOf(node->blocks()[1]->outputs()[value->offset()]);
    }
    const FunctionSchema* schema = node->maybeSchema();
    const bool passes_on = node->kind() == prim::ListUnpack ||
        (node->kind() == prim::ListConstruct && node->inputs().size() == 1) ||
        (schema != nullptr && !schema->arguments().empty() &&
         schema->arguments()[0].alias_info());
    return passes_on ? baseOf(node->inputs()[0]) : value;
  }

  // From a changed tensor to all that conjugation ties to it, but for `from`.
  bool spread(Value* changed, const Value* from, Node* write) {
    const SourceRange loc = write->sourceRange();
    const Call site{context_, loc, *write->owningGraph(), "", {}};
    // A function may not have written at all, and autograd would notice a copy.
    const char* helper = write->maybeSchema() != nullptr
        ? "copy_conjugate"
        : "copy_conjugate_if_changed";
    bool any = false;
    for (Value* conjugate : in_order_) {
      Value* source = sources_.at(conjugate);
      if (conjugate == from || !isInScopeOf(write, conjugate)) {
        continue;
      }
      if (conjugate == changed) {
        callHelper(helper, site, {source, conjugate});
        spread(baseOf(source), conjugate, write);
        any = true;
      } else if (baseOf(source) == changed && isUsedAfter(conjugate, write)) {
        callHelper(helper, site, {conjugate, source});
        spread(conjugate, conjugate, write);
        any = true;
      }
    }
    return any;
  }

  // An operator's result stays as it is, so only a view counts as a later use.
  bool isUsedAfter(const Value* value, const Node* write) const {
    for (const Use& use : value->uses()) {
      if (use.user->kind() == prim::Return || use.user->isAfter(write) ||
          write->owningBlock() != use.user->owningBlock()) {
        return true;
      }
      for (Value* result : use.user->outputs()) {
        if ((sources_.count(result) > 0 || baseOf(result) != result) &&
            isUsedAfter(result, write)) {
          return true;
        }
      }
    }
    return false;
  }

  LoadContext& context_;
  std::unordered_map<const Value*, Value*> sources_;
  std::vector<Value*> in_order_;
};

} // namespace

bool writeThroughConjugates(
    const std::shared_ptr<Graph>& graph,
    LoadContext& context) {
  if (!runtimeLacks(kLazyConjugatesSince) || !context.traits.writes_in_place ||
      context.report.oldest_exporter < kLazyConjugatesSince) {
    return false;
  }
  Conjugates conjugates(context);
  return rewriteNodes(graph->block(), [&](Node* node) {
    if (node->kind() == Symbol::aten("conj")) {
      conjugates.add(node);
    }
    return conjugates.updateAfter(node);
  });
}

} // namespace compat
} // namespace jit
} // namespace torch
