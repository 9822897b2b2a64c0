#include <torch/csrc/jit/compat/optimiser/guards.h>

#include <torch/csrc/jit/compat/operators/newest_schemas.h>

#include <torch/csrc/jit/ir/constants.h>

#include <algorithm>
#include <cstring>

namespace torch {
namespace jit {
namespace compat {
namespace {

bool isTensorValue(const Value* value) {
  return value->type()->kind() == TensorType::Kind;
}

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
  // On 1.6, none gives a complex result a gradient.
  if (origin.makes_complex &&
      (op == aten::abs || (runtimeBefore(7) && op.is_aten()))) {
    return true;
  }
  // `x.t().t()` becomes x, and then follows a later change of x's shape.
  return op == aten::t && origin.reshapes_in_place;
}

Value* insertBefore(
    Node* user,
    const char* op,
    at::ArrayRef<Value*> inputs,
    TypePtr type) {
  return user->owningGraph()
      ->create(Symbol::fromQualString(op), inputs)
      ->setSourceRange(user->sourceRange())
      ->insertBefore(user)
      ->output()
      ->setType(std::move(type));
}

// Puts `if x.element_size() > 0` before `op(x, ...)`, with two empty blocks and
// one result. The condition always holds, but no pass knows that.
Node* insertOpaqueBranch(Node* node, TypePtr result) {
  const WithInsertPoint guard(node);
  Value* size = insertBefore(
      node, "aten::element_size", {node->input(0)}, IntType::get());
  Value* zero = node->owningGraph()->insertConstant(0);
  Value* always = insertBefore(node, "aten::gt", {size, zero}, BoolType::get());
  Node* branch =
      insertBefore(node, "prim::If", {always}, std::move(result))->node();
  branch->addBlock();
  branch->addBlock();
  return branch;
}

// Keeps every pass from knowing the value of an argument.
void hideArgument(Node* node, size_t index) {
  Value* argument = node->input(index);
  const TypePtr type = unshapedType(argument->type());
  Node* branch = insertOpaqueBranch(node, type);
  Block* never = branch->blocks()[1];
  branch->blocks()[0]->registerOutput(argument);
  never->registerOutput(
      never->appendNode(node->owningGraph()->createUninitialized(type))
          ->output());
  node->replaceInput(index, branch->output());
}

// Makes `y = op(x)` into `y = op(x) if ... else x`, so that y may be x as far
// as alias analysis can tell. And a node that is alone in its block is neither
// merged with another nor differentiated symbolically.
void isolateInBranch(Node* node) {
  Value* tensor = node->input(0);
  Value* result = node->output();
  Node* branch = insertOpaqueBranch(node, result->type());
  result->replaceAllUsesWith(branch->output());
  Block* taken = branch->blocks()[0];
  node->moveBefore(taken->return_node());
  taken->registerOutput(result);
  Block* never = branch->blocks()[1];
  if (!isTensorValue(result)) {
    Graph& graph = *node->owningGraph();
    tensor = never->appendNode(graph.createList(TensorType::get(), {tensor}))
                 ->output();
  }
  never->registerOutput(tensor);
}

// 1.6 counts a node's constant arguments as its company, and then does
// differentiate it symbolically.
void hideScalarArguments(Node* node) {
  for (size_t i = 1; i < node->inputs().size(); ++i) {
    if (!node->input(i)->type()->isSubtypeOf(OptionalType::ofTensor())) {
      hideArgument(node, i);
    }
  }
}

// From 1.11 on, `x * 1` and `x + 0` become x, though they make integers of
// booleans. An integer that is not a constant yet may become one, and a trace
// holds its numbers as tensors.
bool mayBeTakenForIdentity(const Node& node) {
  const bool multiplies = node.kind() == aten::mul;
  if (runtimeBefore(11) || !(multiplies || node.kind() == aten::add)) {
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

// 1.6 infers ranks and dtypes by rules that its kernels have outgrown, and
// replaces questions about them with the inferred answers. It infers nothing
// about `x.data`.
void hideInferredType(Node* node) {
  const Symbol kind = node->kind();
  if (kind == aten::dim || kind == prim::dtype || kind == aten::type_as ||
      kind == aten::is_floating_point ||
      (kind == aten::size && node->inputs().size() == 1)) {
    const size_t last = node->inputs().size() - 1;
    node->replaceInput(
        last,
        insertBefore(
            node, "prim::data", {node->input(last)}, TensorType::get()));
  }
}

bool mayWrite(const Block* block) {
  const auto nodes = block->nodes();
  return std::any_of(nodes.begin(), nodes.end(), [](const Node* node) {
    const FunctionSchema* schema = node->maybeSchema();
    const auto inner = node->blocks();
    return (schema != nullptr && schema->is_mutable()) ||
        node->kind() == prim::CallFunction ||
        node->kind() == prim::CallMethod ||
        std::any_of(inner.begin(), inner.end(), mayWrite);
  });
}

// 1.11 alone moves what two branches have in common before the `if`, even a
// read that follows a write. It does not look into a second `if` with the same
// condition, so the first branch is put into one.
void keepBranchesApart(Node* branch) {
  const auto blocks = branch->blocks();
  const auto is_empty = [](const Block* block) {
    return block->nodes().begin() == block->nodes().end();
  };
  if (std::any_of(blocks.begin(), blocks.end(), is_empty) ||
      std::none_of(blocks.begin(), blocks.end(), mayWrite)) {
    return;
  }
  Graph& graph = *branch->owningGraph();
  Block* outer = blocks[0];
  Node* again = outer->prependNode(graph.create(prim::If, {branch->input()}, 0))
                    ->setSourceRange(branch->sourceRange());
  Block* taken = again->addBlock();
  Block* never = again->addBlock();
  while (again->next() != outer->return_node()) {
    again->next()->moveBefore(taken->return_node());
  }
  for (size_t i = 0; i < outer->outputs().size(); ++i) {
    const TypePtr type = branch->output(i)->type();
    taken->registerOutput(outer->outputs()[i]);
    never->registerOutput(
        never->appendNode(graph.createUninitialized(type))->output());
    outer->return_node()->replaceInput(i, again->addOutput()->setType(type));
  }
}

// Alias analysis overlooks that a loop which never runs gives its inputs, so a
// write to its results may vanish. A branch after the loop says so.
void declareSkippedLoop(Node* loop) {
  Value* trips = loop->input(0);
  Value* entered = loop->input(1);
  const bool is_counted = constant_as<bool>(entered).value_or(false);
  if (is_counted && constant_as<int64_t>(trips).value_or(0) > 0) {
    return;
  }
  Node* next = loop->next();
  Node* branch = nullptr;
  for (Value* result : loop->outputs()) {
    if (!result->hasUses() || result->type()->isSubtypeOf(NumberType::get()) ||
        result->type()->kind() == BoolType::Kind) {
      continue;
    }
    if (branch == nullptr) {
      Graph& graph = *loop->owningGraph();
      const WithInsertPoint guard(next);
      if (is_counted) {
        Value* zero = graph.insertConstant(0);
        entered =
            insertBefore(next, "aten::gt", {trips, zero}, BoolType::get());
      }
      branch = graph.insertNode(graph.create(prim::If, {entered}, 0))
                   ->setSourceRange(loop->sourceRange());
      branch->addBlock();
      branch->addBlock();
    }
    result->replaceAllUsesWith(branch->addOutput()->setType(result->type()));
    branch->blocks()[0]->registerOutput(result);
    branch->blocks()[1]->registerOutput(loop->input(result->offset() + 2));
  }
}

void guardNode(Node* node, Origin& origin) {
  if (node->kind() == prim::Loop) {
    declareSkippedLoop(node);
  }
  if (node->kind() == prim::If && !runtimeBefore(11) && runtimeBefore(12)) {
    keepBranchesApart(node);
  }
  if (node->inputs().empty() || !isTensorValue(node->input(0)) ||
      node->outputs().size() != 1) {
    return;
  }
  if (runtimeBefore(7)) {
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
      isMistreatedInThisArchive(node->kind(), origin);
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
        "Shielded from a fault in this runtime's optimiser.",
        node->sourceRange());
  }
  if (is_misread && runtimeBefore(7)) {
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
