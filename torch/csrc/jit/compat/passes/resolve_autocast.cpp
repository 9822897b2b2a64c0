// Turns the marks of ops/autocast.h into casts inside an autocast region, and
// drops those outside. A function that the region calls is inlined first, so
// that its other callers get no casts.
//
// Before:  with torch.autocast("cuda"):
//            y = torch.mm(mark(a), mark(b))
// After:   state = enter_autocast(None, "cuda", True, float16)
//          y = torch.mm(autocast_to_reduced(a, state),
//                       autocast_to_reduced(b, state))

#include <torch/csrc/jit/compat/passes/passes.h>

#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/ops/autocast.h>
#include <torch/csrc/jit/compat/ops/backport_compiler.h>
#include <torch/csrc/jit/compat/ops/replaced_dtypes.h>
#include <torch/csrc/jit/compat/passes/rewrites.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <unordered_map>

namespace torch {
namespace jit {
namespace compat {
namespace {

bool handlesAutocast(const Node& node, const char* kind) {
  return node.kind() == Symbol::prim(kind) &&
      endsWith(
             node.inputs()[0]->type()->annotation_str(),
             "amp.autocast_mode.autocast");
}

class AutocastResolver {
 public:
  explicit AutocastResolver(LoadContext& context) : context_(context) {}

  bool resolve(NodeRange nodes) {
    return rewriteNodes(nodes, [this](Node* node) {
      const bool replaced = replace(node);
      if (replaced) {
        node->destroy();
      }
      return replaced;
    });
  }

 private:
  // One for each open region, after the one that the block starts with. While
  // the model runs, a state holds the dtype for each device. Outside all
  // regions it is null.
  std::vector<Value*>& statesOf(Block* block) {
    if (states_.count(block) == 0) {
      // Forked code starts with autocast off.
      Node* owner = block->owningNode();
      const bool inherits = owner != nullptr &&
          (owner->kind() == prim::If || owner->kind() == prim::Loop);
      Value* outer = inherits ? statesOf(owner->owningBlock()).back() : nullptr;
      states_[block] = {outer};
    }
    return states_[block];
  }

  // True if the node is no longer needed.
  bool replace(Node* node) {
    Graph& graph = *node->owningGraph();
    std::vector<Value*>& states = statesOf(node->owningBlock());
    Value* state = states.back();
    const SourceRange loc = node->sourceRange();
    const Call site{context_, loc, graph, "", {}};
    const WithInsertPoint guard(node);
    if (handlesAutocast(*node, "Enter")) {
      Value* region = node->input(0);
      states.push_back(emitHelper(
          "enter_autocast",
          site,
          {state != nullptr ? state : graph.insertConstant(IValue()),
           graph.insertGetAttr(region, "device"),
           graph.insertGetAttr(region, "_enabled"),
           emitReplacedDtype(
               site, graph.insertGetAttr(region, "fast_dtype"))}));
      node->output()->replaceAllUsesWith(region);
      context_.note(
          Finding::Kind::ChangedMeaning,
          "torch.autocast",
          "Its casts are written into the code.",
          loc);
      return true;
    }
    if (handlesAutocast(*node, "Exit") && states.size() > 1) {
      states.pop_back();
      return true;
    }
    if (node->kind() == Symbol::fromQualString(kAutocastMark)) {
      node->output()->replaceAllUsesWith(
          state == nullptr
              ? node->input()
              : callHelper(node->s(attr::name), site, {node->input(), state}));
      return true;
    }
    return state != nullptr && inlineCallee(node);
  }

  // Puts the callee's code, as it was with its marks, before the call.
  bool inlineCallee(Node* call) {
    Function* callee = calleeOf(*call);
    const auto marked = callee == nullptr
        ? context_.marked_graphs.end()
        : context_.marked_graphs.find(graphOf(*callee));
    if (marked == context_.marked_graphs.end()) {
      return false;
    }
    Node* before = call->prev();
    inlineCall(call, *marked->second);
    resolve({before->next(), call});
    return true;
  }

  LoadContext& context_;
  std::unordered_map<Block*, std::vector<Value*>> states_;
};

} // namespace

bool resolveAutocast(
    const std::shared_ptr<Graph>& graph,
    LoadContext& context) {
  if (!takesOverAutocast(context)) {
    return false;
  }
  context.marked_graphs[graph] = graph->copy();
  return AutocastResolver(context).resolve(graph->block());
}

} // namespace compat
} // namespace jit
} // namespace torch
