#include <torch/csrc/jit/compat/optimiser/guards.h>

#include <torch/csrc/jit/compat/operators/newest_schemas.h>
#include <torch/csrc/jit/compat/optimiser/rewrites.h>

#include <torch/csrc/jit/ir/constants.h>

#include <algorithm>
#include <cstring>

namespace torch {
namespace jit {
namespace compat {
namespace {

bool mayBeTensor(const Value* value) {
  return !value->mustBeNone() &&
      value->type()->isSubtypeOf(OptionalType::ofTensor());
}

bool isTensorList(const TypePtr& type) {
  return type->isSubtypeOf(ListType::ofTensors());
}

// The views in a list can be traced to their tensor only if the schema says
// that the tensor escapes, as in `Tensor(a -> *)`.
bool declaresView(const FunctionSchema& schema) {
  if (schema.arguments().empty() || schema.returns().size() != 1) {
    return false;
  }
  const auto& alias = schema.arguments()[0].alias_info();
  return alias &&
      (!isTensorList(schema.returns()[0].type()) || alias->isWildcardAfter());
}

bool isUndeclaredView(const Node& node) {
  const auto& newest = newestSchemas(node.kind().toQualString());
  if (std::none_of(newest.begin(), newest.end(), declaresView)) {
    return false;
  }
  const FunctionSchema* own = node.maybeSchema();
  return own != nullptr && !declaresView(*own);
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

// A way in which the optimiser mistreats an operator, and that no schema shows.
struct Mistreatment {
  const char* op;
  Release mended_in; // kFutureRelease if the exporters' optimisers have it too.
  size_t least_tensors; // Spares the overloads with fewer tensor arguments.
};

constexpr Mistreatment kMistreatments[] = {
    // The symbolic derivative reads a mask that it fills only in training,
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

    // Two calls are merged into one, as if they drew no random numbers.
    {"aten::_sample_dirichlet", {1, 13}, 1},
    {"aten::alpha_dropout", {1, 13}, 1},
    {"aten::feature_alpha_dropout", {1, 13}, 1},
    {"aten::feature_dropout", {1, 13}, 1},

    // The kernel may give its input or a view, though no release declares it.
    {"aten::alpha_dropout", kFutureRelease, 1},
    {"aten::atleast_1d", kFutureRelease, 1},
    {"aten::atleast_2d", kFutureRelease, 1},
    {"aten::atleast_3d", kFutureRelease, 1},
    {"aten::conj_physical", kFutureRelease, 1},
    {"aten::dropout", kFutureRelease, 1},
    {"aten::feature_alpha_dropout", kFutureRelease, 1},
    {"aten::feature_dropout", kFutureRelease, 1},
    {"aten::sum_to_size", kFutureRelease, 1},
    {"aten::type_as", kFutureRelease, 1},
};

const Mistreatment* mistreatmentOf(const Node& node) {
  const char* op = node.kind().toQualString();
  const auto inputs = node.inputs();
  for (const Mistreatment& each : kMistreatments) {
    if (kRuntime < each.mended_in && std::strcmp(op, each.op) == 0 &&
        std::count_if(inputs.begin(), inputs.end(), mayBeTensor) >=
            static_cast<std::ptrdiff_t>(each.least_tensors)) {
      return &each;
    }
  }
  return nullptr;
}

// These are common, and few archives have what brings out their faults.
bool isMistreatedInThisArchive(Symbol op, const Origin& origin) {
  // The symbolic derivative of `abs` takes a sign, which complex numbers lack.
  // On 1.6, none gives a complex result a gradient. Later ones do not
  // conjugate, which matters once the code runs without the drop-in.
  if (origin.makes_complex && op.is_aten() &&
      (op == aten::abs || runtimeIsIn(kLosesComplexGradients) ||
       isForLaterReleases())) {
    return true;
  }
  // `x.t().t()` becomes x, and then follows a later change of x's shape.
  return op == aten::t && origin.reshapes_in_place;
}

// From 1.11 on, a convolution takes an input with no batch, and yet the rank of
// its result is taken to include one. What an earlier runtime saves adds the
// batch.
bool isTakenToHaveBatch(Symbol op) {
  return runtimeIsIn(kAssumesConvolutionBatch) &&
      (op == aten::conv1d || op == aten::conv2d || op == aten::conv3d);
}

// From 1.11 on, `x * 1` and `x + 0` become x, though they make integers of
// booleans. An integer that is not a constant yet may become one, and a trace
// holds its numbers as tensors.
bool mayBeTakenForIdentity(const Node& node) {
  const bool multiplies = node.kind() == aten::mul;
  if (!mayRunIn(kDropsNeutralOperands) ||
      !(multiplies || node.kind() == aten::add)) {
    return false;
  }
  const int64_t neutral = multiplies ? 1 : 0;
  const auto other = toIValue(node.input(1));
  if (!other) {
    return node.input(1)->type()->kind() == IntType::Kind;
  }
  if (!other->isTensor()) {
    return other->isInt() && other->toInt() == neutral;
  }
  const at::Tensor& number = other->toTensor();
  return number.dim() == 0 && number.scalar_type() == at::kLong &&
      number.item<int64_t>() == neutral;
}

void guardNode(Node* node, Origin& origin) {
  if (node->kind() == prim::Loop) {
    declareSkippedLoop(node);
  }
  if (node->kind() == prim::If && mayRunIn(kHoistsReadsOverWrites)) {
    keepBranchesApart(node);
  }
  if (node->kind() == prim::ListConstruct && runtimeIsIn(kInfersWrongTypes)) {
    hideLengthIfChanged(node);
  }
  // From 1.7 on, it is taken to give new tensors if its list has no other use.
  if (node->kind() == aten::broadcast_tensors &&
      mayRunIn(kTakesBroadcastsForNew) &&
      node->input()->node()->kind() == prim::ListConstruct &&
      !node->input()->node()->inputs().empty()) {
    isolateInBranch(node);
  }
  if (node->inputs().empty() || !isTensorValue(node->input(0)) ||
      node->outputs().size() != 1) {
    return;
  }
  if (runtimeIsIn(kInfersWrongTypes)) {
    hideInferredType(node);
  }
  if (!isTensorValue(node->output()) && !isTensorList(node->output()->type())) {
    return;
  }
  if (mayBeTakenForIdentity(*node)) {
    hideArgument(node, 1);
  }
  const Mistreatment* mistreatment = mistreatmentOf(*node);
  const bool is_view = isUndeclaredView(*node);
  const bool is_misread = mistreatment != nullptr ||
      isMistreatedInThisArchive(node->kind(), origin) ||
      isTakenToHaveBatch(node->kind()) || isViewThatMayBeWritten(*node);
  if (!is_view && !is_misread) {
    return;
  }
  // Where its exporter does no better, the stock library is fit for the model.
  if (mistreatment == nullptr ? is_view
                              : mistreatment->mended_in < kFutureRelease) {
    note(
        origin,
        Finding::Action::Backported,
        node->kind().toQualString(),
        kPrecaution + std::string("this runtime's optimiser can mishandle it."),
        node->sourceRange());
  }
  if (is_misread && runtimeIsIn(kDifferentiatesLoneNodes)) {
    hideScalarArguments(node);
  }
  isolateInBranch(node);
}

void guardBlock(Block& block, Origin& origin) {
  for (auto next = block.nodes().begin(); next != block.nodes().end();) {
    Node* node = *next++;
    for (Block* inner : node->blocks()) {
      guardBlock(*inner, origin);
    }
    guardNode(node, origin);
  }
}

} // namespace

void guardAgainstOptimiser(Graph& graph, Origin& origin) {
  guardBlock(*graph.block(), origin);
}

} // namespace compat
} // namespace jit
} // namespace torch
