#include <torch/csrc/jit/compat/optimiser/known_floats.h>

#include <torch/csrc/jit/compat/optimiser/rewrites.h>

#include <torch/csrc/jit/ir/constants.h>

#include <unordered_set>

namespace torch {
namespace jit {
namespace compat {
namespace {

// Tensors whose dtype is neither an integer's nor bool.
using KnownFloats = std::unordered_set<const Value*>;

bool givesFloats(const Node& node, const KnownFloats& known) {
  const auto is_float = [&](size_t index) {
    return known.count(node.inputs()[index]) > 0;
  };
  switch (node.kind()) {
    case aten::cos:
    case aten::erf:
    case aten::exp:
    case aten::log:
    case aten::rsqrt:
    case aten::sigmoid:
    case aten::sin:
    case aten::sqrt:
    case aten::tanh:
      return true;
    case aten::abs:
    case aten::neg:
    case aten::relu:
    case prim::unchecked_cast:
      return is_float(0);
    case aten::add:
    case aten::div:
    case aten::mul:
    case aten::sub:
      return is_float(0) || is_float(1);
    default:
      return false;
  }
}

// The two comparisons of is_integral in backports/dtypes.script.
bool testsForIntegers(const Node& node, const KnownFloats& known) {
  if (node.kind() != aten::le && node.kind() != aten::eq) {
    return false;
  }
  const Node& dtype = *node.inputs()[0]->node();
  if (dtype.kind() != prim::dtype || known.count(dtype.input()) == 0) {
    return false;
  }
  const auto bound = toIValue(node.inputs()[1]);
  const at::ScalarType wanted = node.kind() == aten::le ? at::kLong : at::kBool;
  return bound && bound->isInt() && bound->toScalarType() == wanted;
}

void answerIn(Block& block, KnownFloats& known) {
  for (Node* node : block.nodes()) {
    for (Block* inner : node->blocks()) {
      answerIn(*inner, known);
    }
    if (testsForIntegers(*node, known)) {
      const WithInsertPoint guard(node);
      node->output()->replaceAllUsesWith(
          block.owningGraph()->insertConstant(false));
    } else if (givesFloats(*node, known) && isTensorValue(node->output())) {
      known.insert(node->output());
    }
  }
}

} // namespace

void answerTestsForIntegers(Graph& graph) {
  KnownFloats known;
  answerIn(*graph.block(), known);
}

} // namespace compat
} // namespace jit
} // namespace torch
