// The optimizer drops, merges, folds and moves a call unless the runtime's
// schema says that it writes, gives a view or draws random numbers. Where the
// newest schema or tables/effects.txt knows of more than that, this pass says
// it in a way that every runtime understands. `always` is a condition that no
// optimizer can fold.
//
// Before:  a = torch.einsum("ii->i", [x])
//          b = torch.batch_norm(x, w, b, mean, var, True, ...)
//          c = torch.normal(0., 1., [3])
// After:   a = torch.einsum("ii->i", [x]) if always else x
//          b = torch.batch_norm(x, w, b, mean, var, True, ...)
//          if not always: mean.copy_(b); var.copy_(b)
//          c = torch.normal(0. if always else <never used>, 1., [3])

#include <torch/csrc/jit/compat/ops/newest_schemas.h>
#include <torch/csrc/jit/compat/passes/passes.h>
#include <torch/csrc/jit/compat/passes/rewrites.h>
#include <torch/csrc/jit/compat/support/text.h>
#include <torch/csrc/jit/compat/tables/operator_facts.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

bool isWritten(const Argument& formal) {
  return formal.alias_info() && formal.alias_info()->isWrite();
}

// The argument without which the call neither writes nor draws, or null.
Value* modeOf(Node* node) {
  const std::vector<Argument>& formals = node->schema().arguments();
  for (size_t i = 0; i < formals.size(); ++i) {
    if (isOneOf(
            formals[i].name(),
            {"train", "training", "use_input_stats", "dropout_p"})) {
      return node->input(i);
    }
  }
  return nullptr;
}

bool isInEvalMode(Node* node) {
  Value* mode = modeOf(node);
  const IValue value =
      mode != nullptr ? toIValue(mode).value_or(IValue()) : IValue();
  return (value.isBool() && !value.toBool()) ||
      (value.isDouble() && value.toDouble() == 0);
}

bool hideRandomCall(Node* node) {
  if (!hasFact(node->kind().toQualString(), Fact::DrawsRandomNumbers) ||
      node->isNondeterministic() || node->schema().is_mutable() ||
      isInEvalMode(node)) {
    return false;
  }
  hideArgument(node, 0, nullptr);
  return true;
}

std::vector<Value*> undeclaredWrites(Node* node) {
  const std::string op = node->kind().toQualString();
  const std::vector<Argument>& formals = node->schema().arguments();
  std::vector<Value*> written;
  for (size_t i = 0; i < formals.size(); ++i) {
    const std::string& name = formals[i].name();
    const auto declares_it = [&](const FunctionSchema& newest) {
      const auto index = newest.argumentIndexWithName(name);
      return index && isWritten(newest.arguments()[*index]) &&
          newest.overload_name() == node->schema().overload_name();
    };
    Value* input = node->input(i);
    if (!isWritten(formals[i]) && !input->mustBeNone() &&
        input->type()->isSubtypeOf(OptionalType::ofTensor()) &&
        (hasFact(op, Fact::UndeclaredWrite, name) ||
         std::any_of(
             newestSchemas(op).begin(),
             newestSchemas(op).end(),
             declares_it))) {
      written.push_back(input);
    }
  }
  return written;
}

// The writes take the result, so the call lives for as long as they do.
bool declareWrites(Node* node, const LoadContext& context) {
  Value* mode = modeOf(node);
  const bool mode_is_open = mode != nullptr &&
      mode->type()->kind() == BoolType::Kind && !toIValue(mode);
  // Every scripted network has these two, so they get no branch that they can
  // spare. Freezing is about to settle the mode.
  const bool is_known = mode_is_open &&
      (!runtimeIsIn(kMissesWritesInTraining) ||
       (context.specialized && context.specialized->is_frozen)) &&
      (node->kind() == aten::batch_norm || node->kind() == aten::instance_norm);
  if (isInEvalMode(node) || node->outputs().empty() ||
      !isTensorValue(node->output(0)) || is_known) {
    return false;
  }
  const std::vector<Value*> written = undeclaredWrites(node);
  if (written.empty()) {
    return false;
  }
  Graph& graph = *node->owningGraph();
  Node* place = node->next();
  if (mode_is_open) {
    Node* training = graph.create(prim::If, {mode}, 0)
                         ->setSourceRange(node->sourceRange())
                         ->insertAfter(node);
    place = training->addBlock()->return_node();
    training->addBlock();
  }
  Block* never = insertOpaqueBranch(place, nullptr)->blocks()[1];
  const WithInsertPoint inside(never);
  for (Value* tensor : written) {
    insertBefore(
        never->return_node(),
        "aten::copy_",
        {isTensorValue(tensor)
             ? tensor
             : graph.insertUncheckedCast(tensor, TensorType::get()),
         node->output(0),
         graph.insertConstant(false)},
        TensorType::get());
  }
  return true;
}

bool mayBeAlone(const Value* list) {
  return list->node()->kind() != prim::ListConstruct ||
      list->node()->inputs().size() <= 1;
}

// After `z.set_(y)`, z is a view of y, and no branch can say that of a value
// that exists already. But alias analysis loses track of a tensor in a list,
// and takes all such tensors for one.
void loseTrackOf(Node* node, size_t source) {
  Graph& graph = *node->owningGraph();
  const WithInsertPoint guard(node);
  Value* both =
      graph
          .insertNode(graph.createList(
              TensorType::get(), {node->input(source), node->input(0)}))
          ->output();
  Value* first = insertBefore(
      node,
      "aten::__getitem__",
      {both, graph.insertConstant(0)},
      TensorType::get());
  hideArgument(first->node(), 1, nullptr);
  node->replaceInput(source, first);
}

bool declareViews(Node* node, LoadContext& context) {
  const std::string op = node->kind().toQualString();
  const FunctionSchema& schema = node->schema();
  const bool is_declared_later = !declaresView(schema) && isViewInNewest(*node);
  // A view is as good as a copy until something is written.
  const bool may_matter =
      context.isBackport() || context.traits.writes_in_place;
  bool changed = false;
  for (size_t i = 0; i < schema.arguments().size(); ++i) {
    const std::string& name = schema.arguments()[i].name();
    Value* input = node->input(i);
    const bool is_view = (i == 0 && is_declared_later) ||
        (may_matter &&
         (hasFact(op, Fact::UndeclaredView, name) ||
          (hasFact(op, Fact::UndeclaredViewIfAlone, name) &&
           mayBeAlone(input))));
    if (!is_view || !(isTensorValue(input) || isTensorList(input->type()))) {
      continue;
    }
    if (i > 0 && isWritten(schema.arguments()[0])) {
      loseTrackOf(node, i);
    } else {
      isolateInBranch(node, input);
    }
    changed = true;
  }
  if (changed && is_declared_later) {
    context.note(
        Finding::Kind::EdgeCase,
        op,
        "This runtime's optimizer can mishandle it.",
        node->sourceRange());
  }
  return changed;
}

} // namespace

bool declareEffects(const std::shared_ptr<Graph>& graph, LoadContext& context) {
  return rewriteNodes(graph->block(), [&](Node* node) {
    const FunctionSchema* schema =
        node->kind().is_aten() ? node->maybeSchema() : nullptr;
    if (schema == nullptr || node->inputs().empty() ||
        schema->arguments().size() != node->inputs().size()) {
      return false;
    }
    const bool writes = declareWrites(node, context);
    const bool views = declareViews(node, context);
    return hideRandomCall(node) || writes || views;
  });
}

} // namespace compat
} // namespace jit
} // namespace torch
