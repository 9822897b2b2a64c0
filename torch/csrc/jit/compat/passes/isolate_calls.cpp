// Puts each call that the optimizer would mishandle into a branch of its own. A
// node that is alone in its block is neither merged with another nor
// differentiated symbolically, and nothing is inferred about its result.
//
// Before:  y = torch.dropout(x, p, train)
// After:   y = torch.dropout(x, p, train) if x.element_size() > 0 else x

#include <torch/csrc/jit/compat/passes/passes.h>

#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/passes/rewrites.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

bool mayBeTensor(const Value* value) {
  return !value->mustBeNone() &&
      value->type()->isSubtypeOf(OptionalType::ofTensor());
}

// A write to a view that a symbolic derivative gave does not reach the gradient
// of its base. A view that leaves its block may be written to elsewhere.
bool isViewThatMayBeWritten(const Node& node) {
  const FunctionSchema* schema = node.maybeSchema();
  if (schema == nullptr || schema->is_mutable() || !declaresView(*schema) ||
      !node.kind().is_aten() || node.outputs().size() != 1 ||
      !isTensorValue(node.output())) {
    return false;
  }
  const auto& uses = node.output()->uses();
  return std::any_of(uses.begin(), uses.end(), [](const Use& use) {
    const Node& user = *use.user;
    return user.kind() == prim::Return || user.kind() == prim::TupleConstruct ||
        user.kind() == prim::Loop ||
        (user.kind().is_prim() && isWriteOrCall(user)) ||
        (use.offset == 0 &&
         (isWriteOrCall(user) || isViewThatMayBeWritten(user)));
  });
}

// A symbolic derivative that disagrees with autograd's.
struct WrongDerivative {
  const char* op;
  Release fixed_in; // kFutureRelease if the exporters' optimizers have it too.
  int least_tensors; // Spares the overloads with fewer tensor arguments.
};

constexpr WrongDerivative kWrongDerivatives[] = {
    // It reads a mask that it fills only in training,
    {"aten::dropout", {1, 11}, 1},
    // takes the result for the input,
    {"aten::hardswish", {1, 10}, 1},
    // leaves out an argument,
    {"aten::lerp", {1, 9}, 3},
    {"aten::clamp", kFutureRelease, 2},
    // gives neither side of a tie anything,
    {"aten::max", kFutureRelease, 2},
    {"aten::min", kFutureRelease, 2},
    // or is NaN at zero.
    {"aten::pow", kFutureRelease, 2},
    {"aten::std", kFutureRelease, 1},
    // That of `where` multiplies by the mask, and so lets NaN through.
    {"aten::where", kFutureRelease, 3},
};

// The first release whose optimizer handles the call rightly, or
// kFutureRelease. Nothing if this runtime's does.
c10::optional<Release> mishandledUntil(const Node& node) {
  const std::string op = node.kind().toQualString();
  const auto inputs = node.inputs();
  for (const WrongDerivative& each : kWrongDerivatives) {
    if (kRuntime < each.fixed_in && op == each.op &&
        std::count_if(inputs.begin(), inputs.end(), mayBeTensor) >=
            each.least_tensors) {
      return each.fixed_in;
    }
  }
  return c10::nullopt;
}

// These operators are common, and go wrong only beside complex tensors or a
// reshape in place. So we isolate them only in an archive that has those.
bool isMishandledInThisArchive(Symbol op, const LoadContext& context) {
  // The symbolic derivative of `abs` takes a sign, which complex numbers lack.
  // On 1.6, none gives a complex result a gradient. Later ones do not
  // conjugate, which matters once the code runs without the drop-in.
  if (context.traits.makes_complex && op.is_aten() &&
      (op == aten::abs || runtimeIsIn(kLosesComplexGradients) ||
       context.options.for_later_releases)) {
    return true;
  }
  // `x.t().t()` becomes x, and then follows a later change of x's shape.
  return op == aten::t && context.traits.reshapes_in_place;
}

// From 1.11 on, a convolution accepts an input with no batch dimension, but the
// optimizer still assumes that its result has one. Code that is converted for
// an earlier runtime is safe there, because our fix adds that dimension.
bool isTakenToHaveBatch(const Node& node, const LoadContext& context) {
  const Symbol op = node.kind();
  if (!runtimeIsIn(kAssumesConvolutionBatch) ||
      !(op == aten::conv1d || op == aten::conv2d || op == aten::conv3d)) {
    return false;
  }
  // Once all calls are inlined, we see whether anything asks. Freezing assumes
  // a batch in every release, and folds no batch norm without that.
  const auto& uses = node.output()->uses();
  return !context.specialized ||
      (!context.specialized->is_frozen &&
       std::any_of(uses.begin(), uses.end(), [](const Use& use) {
         return use.user->kind() == aten::dim ||
             use.user->owningBlock()->return_node() == use.user;
       }));
}

// On 1.6 a node with constant arguments does not count as alone in its block,
// and so gets a symbolic derivative after all. We hide that they are constants.
void hideScalarArguments(Node* node) {
  for (size_t i = 1; i < node->inputs().size(); ++i) {
    if (!node->input(i)->type()->isSubtypeOf(OptionalType::ofTensor())) {
      hideArgument(node, i, node->input(0));
    }
  }
}

bool isolateIfMishandled(Node* node, LoadContext& context) {
  if (node->inputs().empty() || !isTensorValue(node->input(0)) ||
      node->outputs().size() != 1 ||
      !(isTensorValue(node->output()) ||
        isTensorList(node->output()->type()))) {
    return false;
  }
  const bool is_differentiated =
      !context.specialized || context.specialized->may_get_symbolic_derivatives;
  const c10::optional<Release> until =
      is_differentiated ? mishandledUntil(*node) : c10::nullopt;
  if (!until && !isMishandledInThisArchive(node->kind(), context) &&
      !isTakenToHaveBatch(*node, context) &&
      !(is_differentiated && isViewThatMayBeWritten(*node))) {
    return false;
  }
  // Where its exporter does no better, the stock library is fit for the model.
  if (until && *until < kFutureRelease) {
    context.note(
        Finding::Kind::EdgeCase,
        node->kind().toQualString(),
        "This runtime's optimizer can mishandle it.",
        node->sourceRange());
  }
  if (runtimeIsIn(kDifferentiatesLoneNodes)) {
    hideScalarArguments(node);
  }
  isolateInBranch(node, node->input(0));
  return true;
}

} // namespace

bool isolateCalls(const std::shared_ptr<Graph>& graph, LoadContext& context) {
  return rewriteNodes(graph->block(), [&](Node* node) {
    return isolateIfMishandled(node, context);
  });
}

} // namespace compat
} // namespace jit
} // namespace torch
