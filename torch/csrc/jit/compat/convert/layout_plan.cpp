#include <torch/csrc/jit/compat/convert/layout_plan.h>

#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/ops/call.h>
#include <torch/csrc/jit/compat/passes/rewrites.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <torch/csrc/jit/ir/alias_analysis.h>
#include <torch/csrc/jit/ir/constants.h>

#include <algorithm>
#include <cmath>

namespace torch {
namespace jit {
namespace compat {
namespace {

// Each gives a new tensor, with the same values for any order of its input in
// memory, and is no slower with the channels last. All but `div` give finite
// values for finite ones.
bool takesChannelsLast(const Node& node) {
  const std::string name = baseNameOf(node);
  const bool is_listed = isOneOf(
      name,
      {"adaptive_avg_pool2d",
       "add",
       "avg_pool2d",
       "batch_norm",
       "cat",
       "clamp",
       "constant_pad_nd",
       "div",
       "elu",
       "gelu",
       "hardsigmoid",
       "hardswish",
       "hardtanh",
       "leaky_relu",
       "max_pool2d",
       "mean",
       "mish",
       "mul",
       "relu",
       "relu6",
       "sigmoid",
       "silu",
       "sub",
       "tanh",
       "upsample_bilinear2d",
       "upsample_nearest2d"});
  const FunctionSchema* schema = is_listed ? node.maybeSchema() : nullptr;
  return schema != nullptr && isTensorValue(node.output()) &&
      !schema->argumentIndexWithName("out");
}

// Whether it is a constant number, or a list of them, that equals `number`.
bool isConstantOf(const Value* value, int64_t number) {
  const IValue constant = toIValue(value).value_or(IValue());
  if (constant.isIntList()) {
    const std::vector<int64_t> all = constant.toIntVector();
    return all == std::vector<int64_t>(std::max<size_t>(all.size(), 1), number);
  }
  return (constant.isInt() && constant.toInt() == number) ||
      (constant.isBool() && constant.toBool() == (number != 0));
}

bool takesOneDnn(const Node& node) {
  const std::string name = baseNameOf(node);
  if (name == "max_pool2d") {
    // Old releases take no empty stride, and `ceil_mode` adds other windows.
    const auto stride = toIValue(node.input(2));
    return stride && !stride->toIntVector().empty() &&
        isConstantOf(node.input(4), 1) && isConstantOf(node.input(5), 0);
  }
  if (name == "add" || name == "mul") {
    return isTensorValue(node.input(1)) &&
        (name == "mul" || isConstantOf(node.input(2), 1));
  }
  return isOneOf(name, {"relu", "sigmoid", "silu"}) ||
      (name == "adaptive_avg_pool2d" && isConstantOf(node.input(1), 1));
}

bool isShapeQuery(const Node& node) {
  return isOneOf(
      node.kind().toQualString(),
      {"aten::size",
       "aten::dim",
       "aten::numel",
       "aten::element_size",
       "aten::is_floating_point",
       "aten::is_complex",
       "prim::dtype",
       "prim::device",
       "prim::is_cuda"});
}

bool isListForCat(const Node& node) {
  if (node.kind() != prim::ListConstruct) {
    return false;
  }
  const auto& uses = node.output()->uses();
  return uses.size() == 1 && uses[0].user->kind() == aten::cat &&
      uses[0].user->owningBlock() == node.owningBlock() &&
      takesChannelsLast(*uses[0].user);
}

// Whether it moves the channels to the end, for calls whose results are
// contiguous whatever they are given.
bool readsChannelsLast(const Node& node) {
  const auto order = node.kind() == aten::permute ? toIValue(node.input(1))
                                                  : c10::optional<IValue>();
  if (!order || order->toIntVector() != std::vector<int64_t>{0, 2, 3, 1}) {
    return false;
  }
  const auto& uses = node.output()->uses();
  return std::all_of(uses.begin(), uses.end(), [](const Use& use) {
    return isShapeQuery(*use.user) ||
        (use.offset == 0 &&
         isOneOf(
             baseNameOf(*use.user), {"layer_norm", "linear", "contiguous"}));
  });
}

bool isInPlace(const Node& node) {
  return endsWith(node.kind().toQualString(), "_");
}

// Whether no other call can see what this one overwrites.
bool overwritesOwnInput(const Node& node) {
  if (!isInPlace(node) || !takesChannelsLast(node)) {
    return false;
  }
  const Node& source = *node.input(0)->node();
  const auto& uses = node.input(0)->uses();
  const auto readers = std::count_if(uses.begin(), uses.end(), [](Use use) {
    return !isShapeQuery(*use.user);
  });
  const bool is_new = isInPlace(source)
      ? overwritesOwnInput(source)
      : source.kind() == aten::conv2d || takesChannelsLast(source);
  return readers == 1 && is_new && source.owningBlock() == node.owningBlock();
}

// A copy must not come between a write and those who are to see it.
class VisibleWrites {
 public:
  explicit VisibleWrites(const std::shared_ptr<Graph>& graph)
      : aliases_(graph) {
    forEachNode(graph->block(), [&](Node* node) {
      if (node->blocks().empty() && aliases_.isMutable(node) &&
          !overwritesOwnInput(*node)) {
        writers_.push_back(node);
      }
    });
  }

  bool reach(const Value* value) const {
    return std::any_of(writers_.begin(), writers_.end(), [&](Node* writer) {
      return aliases_.writesToAlias(writer, {value});
    });
  }

 private:
  AliasDb aliases_;
  std::vector<Node*> writers_;
};

// XNNPACK gets only what is cheap to pack in each call.
bool suitsLayout(const FrozenConvolution& convolution, Layout layout) {
  return layout != Layout::Xnnpack || isPointwise(convolution) ||
      hasNarrowGroups(convolution) || convolution.weight.size(1) <= 4;
}

} // namespace

bool hasNarrowGroups(const FrozenConvolution& convolution) {
  return convolution.groups > 1 && convolution.weight.size(1) <= 16;
}

bool isPointwise(const FrozenConvolution& convolution) {
  return convolution.weight.size(2) * convolution.weight.size(3) == 1 &&
      convolution.groups == 1 &&
      convolution.padding == std::vector<int64_t>{0, 0};
}

LayoutPlan::LayoutPlan(const std::shared_ptr<Graph>& graph, Layout layout)
    : layout(layout) {
  const VisibleWrites writes(graph);
  forEachNode(graph->block(), [&](Node* node) {
    const auto convolution = FrozenConvolution::of(*node);
    const bool convolves = convolution && suitsLayout(*convolution, layout);
    // A list goes with the `cat` that it is made for.
    const auto isUnwritten = [&] {
      const Node* last =
          isListForCat(*node) ? node->output()->uses()[0].user : node;
      return !writes.reach(last->output());
    };
    const bool stays = (convolves || takesLayout(*node)) && isUnwritten();
    if (convolves) {
      convolutions.emplace(node, *convolution);
    }
    if (convolves || stays) {
      calls.push_back(node);
      planned_.insert(node);
    }
    if (stays) {
      kept.insert(node->output());
    }
    if ((convolves || givesFinite(*node)) && isUnwritten()) {
      finite.insert(node->output());
    }
    if (node->kind() == aten::view &&
        node->input(1)->type()->kind() == TypeKind::ListType && isUnwritten()) {
      unwritten_views.push_back(node);
    }
  });
}

bool LayoutPlan::takesLayout(const Node& node) const {
  const auto inputs = node.inputs();
  const auto isKept = [&](const Value* input) { return kept.count(input) > 0; };
  if (std::none_of(inputs.begin(), inputs.end(), isKept) ||
      (isInPlace(node) && !overwritesOwnInput(node))) {
    return false;
  }
  if (layout != Layout::OneDnn) {
    return takesChannelsLast(node) || isListForCat(node);
  }
  return takesChannelsLast(node) && takesOneDnn(node) &&
      std::all_of(inputs.begin(), inputs.end(), [&](const Value* input) {
           return !isTensorValue(input) || isKept(input);
         });
}

bool LayoutPlan::givesFinite(const Node& node) const {
  if (!isListForCat(node) &&
      (!takesChannelsLast(node) || baseNameOf(node) == "div")) {
    return false;
  }
  const auto inputs = node.inputs();
  return std::all_of(inputs.begin(), inputs.end(), [&](const Value* input) {
    const auto constant = toIValue(input);
    if (!constant) {
      return finite.count(input) > 0 ||
          input->type()->isSubtypeOf(ListType::ofInts());
    }
    return constant->isTensor()
        ? !constant->toTensor().defined() ||
            at::isfinite(constant->toTensor()).all().item<bool>()
        : !constant->isDouble() || std::isfinite(constant->toDouble());
  });
}

bool LayoutPlan::leaves(const Use& use) const {
  return !has(use.user) && !isShapeQuery(*use.user) &&
      (layout == Layout::OneDnn || !readsChannelsLast(*use.user));
}

size_t LayoutPlan::copies() const {
  size_t count = 0;
  for (const Node* call : calls) {
    const auto& uses = call->output()->uses();
    count += convolutions.count(call) > 0 && kept.count(call->input(0)) == 0;
    count += std::any_of(
        uses.begin(), uses.end(), [&](const Use& use) { return leaves(use); });
  }
  return count;
}

} // namespace compat
} // namespace jit
} // namespace torch
