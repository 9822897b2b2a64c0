// Many fixes begin by asking whether a tensor holds integers. Where the
// operator that made the tensor rules that out, the answer becomes a constant,
// and the compiler then drops the branch.
//
// Before:  y = torch.exp(x); if is_integral(y): ...
// After:   y = torch.exp(x); if False: ...

#include <torch/csrc/jit/compat/passes/passes.h>

#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/passes/rewrites.h>
#include <torch/csrc/jit/compat/tables/operator_facts.h>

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
  const std::string op = node.kind().toQualString();
  return hasFact(op, Fact::GivesFloat) ||
      (hasFact(op, Fact::KeepsFloat) && is_float(0)) ||
      (hasFact(op, Fact::Arithmetic) && (is_float(0) || is_float(1)));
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

} // namespace

bool foldIntegerTests(const std::shared_ptr<Graph>& graph, LoadContext&) {
  KnownFloats known;
  return rewriteNodes(graph->block(), [&](Node* node) {
    if (testsForIntegers(*node, known)) {
      const WithInsertPoint guard(node);
      node->output()->replaceAllUsesWith(graph->insertConstant(false));
      return true;
    }
    if (node->outputs().size() == 1 && isTensorValue(node->output()) &&
        givesFloats(*node, known)) {
      known.insert(node->output());
    }
    return false;
  });
}

} // namespace compat
} // namespace jit
} // namespace torch
