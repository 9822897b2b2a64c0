// Before:  y = relu(conv2d(x, weight))
//          return flatten(y)
// After:   y = relu(convolve(enter(x), weight))
//          return flatten(leave(y))
//
// Each layout has its own `enter`, `leave` and `convolve`, in scripts/.

#include <torch/csrc/jit/compat/convert/layout_rewrite.h>

#include <torch/csrc/jit/compat/convert/script_helpers.h>
#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/ops/call.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <ATen/Functions.h>
#include <torch/csrc/jit/ir/constants.h>

#include <algorithm>
#include <limits>

namespace torch {
namespace jit {
namespace compat {
namespace {

constexpr char kOneDnnWeights[] = "_onednn";

std::vector<std::string> scriptsFor(Layout layout, bool rehearse) {
  if (layout == Layout::OneDnn) {
    return {
        "checks",
        rehearse ? "onednn_rehearsal" : "onednn",
        "onednn_arithmetic"};
  }
  if (layout == Layout::Xnnpack) {
    return {"checks", "channels_last", "xnnpack"};
  }
  return {"checks", "channels_last"};
}

// The limits of a relu or a hardtanh. None for any other call.
c10::optional<std::pair<double, double>> limitsOf(const Node& node) {
  const std::string name = baseNameOf(node);
  if (name == "relu") {
    return std::make_pair(0.0, std::numeric_limits<double>::infinity());
  }
  if (name != "hardtanh" || !toIValue(node.input(1)) ||
      !toIValue(node.input(2))) {
    return c10::nullopt;
  }
  const double lowest = toIValue(node.input(1))->toScalar().toDouble();
  const double highest = toIValue(node.input(2))->toScalar().toDouble();
  return lowest < highest ? c10::make_optional(std::make_pair(lowest, highest))
                          : c10::nullopt;
}

class LayoutRewriter {
 public:
  LayoutRewriter(Module& module, const LayoutPlan& plan, bool rehearse)
      : module_(module),
        plan_(plan),
        graph_(*plan.calls.at(0)->owningGraph()),
        helpers_(scriptsFor(plan.layout, rehearse)) {}

  void run() {
    // The plan knows values by their addresses, so no node goes before the end.
    std::vector<std::pair<Node*, Value*>> replacements;
    for (Node* node : plan_.calls) {
      const WithInsertPoint guard(node);
      if (Value* result = rewrite(node)) {
        replacements.emplace_back(node, result);
      }
    }
    for (Node* node : plan_.calls) {
      if (!staysOutside(*node)) {
        leaveAfter(node);
      }
    }
    // From the last, whose replacement may be the result of one before it.
    std::reverse(replacements.begin(), replacements.end());
    for (const auto& each : replacements) {
      each.first->output()->replaceAllUsesWith(each.second);
      each.first->destroy();
    }
    // A view may rely on the layout that the original happened to have.
    for (Node* view : plan_.unwritten_views) {
      const WithInsertPoint guard(view);
      Value* copy =
          graph_.insert(aten::reshape, {view->input(0), view->input(1)});
      copy->node()->setSourceRange(view->sourceRange());
      view->output()->replaceAllUsesWith(copy);
      view->destroy();
    }
  }

 private:
  Value* call(const std::string& helper, const std::vector<Value*>& inputs) {
    const auto first = graph_.insertPoint()->prev();
    Value* result = helpers_.insert(helper, graph_, inputs);
    forEachNode({first->next(), graph_.insertPoint()}, [&](const Node* node) {
      inserted_.insert(node);
    });
    return result;
  }

  bool leaves(const Use& use) const {
    return inserted_.count(use.user) == 0 && plan_.leaves(use);
  }

  // oneDNN convolves an ordinary tensor too, which spares two copies.
  bool staysOutside(const Node& node) const {
    const auto& uses = node.output()->uses();
    return plan_.layout == Layout::OneDnn &&
        plan_.convolutions.count(&node) > 0 &&
        plan_.kept.count(node.input(0)) == 0 &&
        std::none_of(uses.begin(), uses.end(), [&](const Use& use) {
             return plan_.kept.count(node.output()) > 0 && plan_.has(use.user);
           });
  }

  void leaveAfter(Node* node) {
    Value* result = node->output();
    std::vector<Use> uses = result->uses();
    if (plan_.kept.count(result) > 0) {
      uses.erase(
          std::remove_if(
              uses.begin(),
              uses.end(),
              [&](const Use& use) { return !leaves(use); }),
          uses.end());
    }
    if (!uses.empty()) {
      const WithInsertPoint guard(node->next());
      Value* copy = call("leave", {result});
      for (const Use& use : uses) {
        use.user->replaceInput(use.offset, copy);
      }
    }
  }

  // What takes the place of the node's result. Null if the node stays.
  Value* rewrite(Node* node) {
    if (plan_.convolutions.count(node) > 0) {
      return convolve(node, plan_.convolutions.at(node));
    }
    if (fused_.count(node) > 0) {
      return node->input(0);
    }
    const std::string name = baseNameOf(*node);
    if (plan_.layout != Layout::OneDnn) {
      return nullptr;
    }
    if (name == "silu") {
      return call(name, {node->input(0)});
    }
    return name == "add" || name == "mul"
        ? call(node->kind().toUnqualString(), node->inputs().slice(0, 2).vec())
        : nullptr;
  }

  Value* convolve(Node* node, const FrozenConvolution& convolution) {
    Value* x = node->input(0);
    if (plan_.layout != Layout::ChannelsLast && plan_.finite.count(x) == 0) {
      call("require_finite", {x});
    }
    if (plan_.kept.count(x) == 0) {
      call("require_batch", {x});
      x = staysOutside(*node) ? graph_.insert(aten::contiguous, {x})
                              : call("enter", {x});
    }
    if (plan_.layout == Layout::OneDnn) {
      return call("convolve", arguments(x, reordered(convolution), *node));
    }
    if (plan_.layout == Layout::Xnnpack) {
      return isPointwise(convolution) ? multiplyPixels(x, convolution)
                                      : convolveWithXnnpack(x, *node);
    }
    node->replaceInput(0, x);
    node->replaceInput(
        1,
        graph_.insertConstant(
            convolution.weight.contiguous(at::MemoryFormat::ChannelsLast)));
    return nullptr;
  }

  std::vector<Value*> arguments(Value* x, Value* weight, Node& node) {
    const FrozenConvolution& convolution = plan_.convolutions.at(&node);
    return {
        x,
        weight,
        convolution.bias.defined()
            ? graph_.insertConstant(convolution.bias.contiguous())
            : node.input(2),
        graph_.insertConstant(convolution.stride),
        graph_.insertConstant(convolution.padding),
        graph_.insertConstant(convolution.dilation),
        node.input(6)};
  }

  Value* multiplyPixels(Value* x, const FrozenConvolution& convolution) {
    if (convolution.stride != std::vector<int64_t>{1, 1}) {
      x = call(
          "every_nth_pixel", {x, graph_.insertConstant(convolution.stride)});
    }
    const at::Tensor weight = convolution.weight.flatten(1).t().contiguous();
    const at::Tensor bias = convolution.bias.defined()
        ? convolution.bias
        : at::zeros({weight.size(1)}, weight.options());
    return call(
        "multiply_pixels",
        {x, graph_.insertConstant(weight), graph_.insertConstant(bias)});
  }

  Value* convolveWithXnnpack(Value* x, Node& node) {
    const FrozenConvolution& convolution = plan_.convolutions.at(&node);
    const at::Tensor& weight = convolution.weight;
    // Were it a constant, the optimizer would pack it once for all threads.
    const std::string name =
        c10::str("_xnnpack_", module_.type()->numAttributes());
    module_.register_attribute(
        name,
        TensorType::get(),
        weight.contiguous(at::MemoryFormat::ChannelsLast));
    std::vector<Value*> inputs =
        arguments(x, graph_.insertGetAttr(graph_.inputs()[0], name), node);

    const double infinity = std::numeric_limits<double>::infinity();
    auto limits = std::make_pair(-infinity, infinity);
    const auto& uses = node.output()->uses();
    if (uses.size() == 1 && !plan_.leaves(uses[0]) && limitsOf(*uses[0].user)) {
      limits = *limitsOf(*uses[0].user);
      fused_.insert(uses[0].user);
    }
    std::vector<int64_t> least_size = {weight.size(1) * convolution.groups};
    for (int i = 0; i < 2; ++i) {
      const int64_t reach =
          (weight.size(2 + i) - 1) * convolution.dilation[i] + 1;
      least_size.push_back(
          std::max<int64_t>(reach - 2 * convolution.padding[i], 1));
    }
    inputs.push_back(graph_.insertConstant(limits.first));
    inputs.push_back(graph_.insertConstant(limits.second));
    inputs.push_back(graph_.insertConstant(least_size));
    return call("convolve", inputs);
  }

  // The submodule that reorders the weights as it loads.
  Module oneDnnWeights() {
    if (!module_.hasattr(kOneDnnWeights)) {
      Module holder(
          "__torch__.libtorch_compat.OneDnnWeights",
          module_._ivalue()->compilation_unit(),
          /*shouldMangle=*/true);
      holder.register_attribute("training", BoolType::get(), false);
      holder.register_attribute(
          "weights", ListType::ofTensors(), c10::List<at::Tensor>());
      holder.register_attribute(
          "settings",
          ListType::create(ListType::ofInts()),
          c10::impl::GenericList(ListType::ofInts()));
      helpers_.addMethods(holder, "onednn_weights");
      module_.register_module(kOneDnnWeights, holder);
    }
    return module_.attr(kOneDnnWeights).toModule();
  }

  Value* reordered(const FrozenConvolution& convolution) {
    const Module holder = oneDnnWeights();
    const c10::List<at::Tensor> weights = holder.attr("weights").toTensorList();
    Value* index = graph_.insertConstant(static_cast<int64_t>(weights.size()));
    weights.push_back(convolution.weight.contiguous());
    holder.attr("settings")
        .toList()
        .push_back(std::vector<int64_t>{
            convolution.stride[0],
            convolution.stride[1],
            convolution.padding[0],
            convolution.padding[1],
            convolution.dilation[0],
            convolution.dilation[1],
            convolution.groups});
    Value* list = graph_.insertGetAttr(
        graph_.insertGetAttr(graph_.inputs()[0], kOneDnnWeights), "weights");
    return graph_.insert(aten::__getitem__, {list, index});
  }

  Module& module_;
  const LayoutPlan& plan_;
  Graph& graph_;
  ScriptHelpers helpers_;
  std::unordered_set<const Node*> inserted_;
  std::unordered_set<const Node*> fused_; // Into the convolution before.
};

} // namespace

void changeLayout(Module& module, const LayoutPlan& plan, bool rehearse) {
  LayoutRewriter(module, plan, rehearse).run();
}

} // namespace compat
} // namespace jit
} // namespace torch
