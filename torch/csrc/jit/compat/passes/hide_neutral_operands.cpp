// From 1.11 on, the optimizer turns `x * 1` and `x + 0` into `x`, which changes
// the dtype of the result if `x` holds booleans. We pass the number through a
// branch that it cannot fold.
//
// Before:  y = x * 1
// After:   y = x * (1 if x.element_size() > 0 else <never used>)

#include <torch/csrc/jit/compat/passes/passes.h>

#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/passes/rewrites.h>

#include <torch/csrc/jit/ir/constants.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

// An integer that is not a constant yet may become one, and a trace holds its
// numbers as tensors.
bool mayBeTakenForIdentity(const Node& node) {
  const bool multiplies = node.kind() == aten::mul;
  if (!(multiplies || node.kind() == aten::add) ||
      !isTensorValue(node.input(0))) {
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

} // namespace

bool hideNeutralOperands(
    const std::shared_ptr<Graph>& graph,
    LoadContext& context) {
  return context.mayRunIn(kDropsNeutralOperands) &&
      rewriteNodes(graph->block(), [&](Node* node) {
           const bool hides = mayBeTakenForIdentity(*node) &&
               (context.factsOf(node->input(0)).dtypes & setOf(kBool)) != 0;
           if (hides) {
             hideArgument(node, 1, node->input(0));
           }
           return hides;
         });
}

} // namespace compat
} // namespace jit
} // namespace torch
