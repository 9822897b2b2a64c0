#include <torch/csrc/jit/compat/convert/folding.h>

#include <torch/csrc/jit/compat/core/runtime.h>
#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <torch/csrc/jit/ir/constants.h>
#include <torch/csrc/jit/passes/constant_propagation.h>
#include <torch/csrc/jit/passes/dead_code_elimination.h>
#if LIBTORCH_FOLDS_FROZEN_GRAPHS
#include <torch/csrc/jit/passes/frozen_conv_folding.h>
#endif

#include <algorithm>
#include <cmath>

namespace torch {
namespace jit {
namespace compat {
namespace {

bool isConstantFalse(const Value* value) {
  const auto constant = toIValue(value);
  return constant && constant->isBool() && !constant->toBool();
}

bool hasConstantArguments(const Node& node) {
  const auto arguments = node.inputs().slice(1);
  return std::all_of(arguments.begin(), arguments.end(), [](const Value* each) {
    return each->node()->kind() == prim::Constant;
  });
}

// Undefined for None.
at::Tensor constantTensor(const Value* value) {
  const IValue constant = toIValue(value).value_or(IValue());
  return constant.isTensor() ? constant.toTensor() : at::Tensor();
}

void writeAsConv2d(Node* node) {
  if (!isOneOf(
          node->kind().toQualString(),
          {"aten::convolution", "aten::_convolution"}) ||
      !isConstantFalse(node->namedInput(Symbol::attr("transposed")))) {
    return;
  }
  const at::Tensor weight = constantTensor(node->input(1));
  if (weight.defined() && weight.dim() == 4) {
    std::vector<Value*> inputs = node->inputs().slice(0, 6).vec();
    inputs.push_back(node->namedInput(Symbol::attr("groups")));
    Node* call = node->owningGraph()->create(aten::conv2d, inputs);
    call->insertBefore(node)->setSourceRange(node->sourceRange());
    call->output()->setType(TensorType::get());
    node->replaceAllUsesWith(call);
    node->destroy();
  }
}

// Whether it normalizes by the statistics of its input.
bool usesInputStatistics(const Node& node) {
  const bool is_norm = isOneOf(
      node.kind().toQualString(), {"aten::batch_norm", "aten::instance_norm"});
  if (!is_norm || isConstantFalse(node.input(5))) {
    return false;
  }
  if (!node.input(3)->mustBeNone()) {
    throw std::runtime_error(
        "a norm of the model updates its running statistics, as in training."
        " Export the model after eval(), or leave out --optimize.");
  }
  return true;
}

#if LIBTORCH_FOLDS_FROZEN_GRAPHS

void foldIntoConvolutions(std::shared_ptr<Graph>& graph) {
  // Twice, for a sum that comes after a product that comes after a sum.
  for (int round = 0; round < 2; ++round) {
    FoldFrozenConvBatchnorm(graph);
    FoldFrozenConvAddOrSub(graph);
    FoldFrozenConvMulOrDiv(graph);
  }
}

#else

void foldBatchNorm(Node* norm) {
  if (norm->kind() != aten::batch_norm || !hasConstantArguments(*norm) ||
      norm->input(0)->uses().size() != 1) {
    return;
  }
  Node* call = norm->input(0)->node();
  const auto convolution = FrozenConvolution::of(*call);
  if (!convolution) {
    return;
  }
  const at::Tensor mean = constantTensor(norm->input(3));
  const auto orFilled = [&](const at::Tensor& tensor, double value) {
    return tensor.defined() ? tensor : at::full_like(mean, value);
  };
  const double eps = toIValue(norm->input(7))->toDouble();
  const at::Tensor scale = orFilled(constantTensor(norm->input(1)), 1) /
      (constantTensor(norm->input(4)) + eps).sqrt();
  const at::Tensor bias = (orFilled(convolution->bias, 0) - mean) * scale +
      orFilled(constantTensor(norm->input(2)), 0);

  Graph& graph = *call->owningGraph();
  const WithInsertPoint guard(call);
  call->replaceInput(
      1, graph.insertConstant(convolution->weight * scale.view({-1, 1, 1, 1})));
  call->replaceInput(2, graph.insertConstant(bias));
  norm->replaceAllUsesWith(call);
  norm->destroy();
}

void foldIntoConvolutions(const std::shared_ptr<Graph>& graph) {
  forEachNode(graph->block(), foldBatchNorm);
}

#endif

} // namespace

c10::optional<FrozenConvolution> FrozenConvolution::of(const Node& node) {
  if (node.kind() != aten::conv2d || !hasConstantArguments(node)) {
    return c10::nullopt;
  }
  // Empty for a padding that is a word.
  const auto pair = [&](size_t index) {
    const IValue list = toIValue(node.input(index)).value_or(IValue());
    const auto numbers =
        list.isIntList() ? list.toIntVector() : std::vector<int64_t>();
    return numbers.size() == 1 ? std::vector<int64_t>(2, numbers[0]) : numbers;
  };
  const auto isUsual = [](const at::Tensor& tensor) {
    return tensor.scalar_type() == at::kFloat && tensor.numel() > 0 &&
        tensor.layout() == at::kStrided &&
        std::isfinite(tensor.sum().item<double>());
  };
  FrozenConvolution call = {
      constantTensor(node.input(1)),
      constantTensor(node.input(2)),
      pair(3),
      pair(4),
      pair(5),
      toIValue(node.input(6))->toInt()};
  if (call.stride.size() != 2 || call.padding.size() != 2 ||
      call.dilation.size() != 2 || call.weight.dim() != 4 ||
      !isUsual(call.weight) || (call.bias.defined() && !isUsual(call.bias))) {
    return c10::nullopt;
  }
  return call;
}

void foldFrozenGraph(std::shared_ptr<Graph> graph) {
  ConstantPropagation(graph);
  EliminateDeadCode(graph);
  forEachNode(graph->block(), writeAsConv2d);
  // PyTorch's pass takes every batch norm to use its running statistics.
  const bool has_batch_statistics =
      rewriteNodes(graph->block(), [](const Node* node) {
        return usesInputStatistics(*node) && node->kind() == aten::batch_norm;
      });
  if (!has_batch_statistics) {
    foldIntoConvolutions(graph);
  }
  EliminateDeadCode(graph);
}

} // namespace compat
} // namespace jit
} // namespace torch
