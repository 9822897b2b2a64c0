#include <torch/csrc/jit/compat/pt2/no_grad.h>

#include <torch/csrc/jit/compat/pt2/dtypes.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {
namespace {

Value detached(Script& script, Value tensor) {
  tensor.attached = tensor.code;
  tensor.code = script.assign(Type::Tensor, call("detach", {tensor.code})).code;
  return tensor;
}

Value reattached(Value tensor) {
  if (!tensor.attached.empty()) {
    tensor.code = tensor.attached;
    tensor.attached.clear();
  }
  return tensor;
}

bool transposesInPlace(const std::string& name) {
  return isOneOf(name, {"t_", "transpose_", "swapaxes_", "swapdims_"});
}

// These change the tensor and not its values, so no alias would follow.
bool changesTensorItself(const std::string& name) {
  return transposesInPlace(name) ||
      isOneOf(
             name,
             {"as_strided_",
              "detach_",
              "requires_grad_",
              "resize_",
              "resize_as_",
              "set_",
              "squeeze_",
              "unsqueeze_"});
}

bool isSet(const Node& node, const char* name) {
  const Argument* given = inputNamed(node, name);
  return given && (given->integer != 0 || given->real != 0);
}

// Whether the call gives its operand if that has the result's dtype and layout.
bool mayGiveOperand(const Node& node, const std::string& name, int dtype) {
  if (endsWith(name, "dropout")) {
    return !isSet(node, "train") || !isSet(node, "p");
  }
  if (isOneOf(name, {"conj", "conj_physical", "real"})) {
    return !startsWith(dtypeNumbered(dtype).name, "complex");
  }
  return (name == "to" && !isSet(node, "copy")) ||
      startsWith(name, "atleast_") || startsWith(name, "resolve_") ||
      isOneOf(
             name,
             {"broadcast_tensors",
              "contiguous",
              "flatten",
              "positive",
              "sum_to_size",
              "to_dense",
              "type_as"});
}

bool areEqual(const std::vector<Size>& a, const std::vector<Size>& b) {
  return std::equal(
      a.begin(), a.end(), b.begin(), b.end(), [](const Size& x, const Size& y) {
        return x.at_export == y.at_export && x.expression == y.expression;
      });
}

bool looksAlike(const TensorMeta& a, const TensorMeta& b) {
  return a.dtype == b.dtype && a.device == b.device &&
      a.is_strided == b.is_strided && areEqual(a.sizes, b.sizes) &&
      areEqual(a.strides, b.strides);
}

struct GivenBack {
  const Argument* operand;
  const Argument* output;
  Value value;
};

// An operator on a list gives a result for each item.
std::vector<GivenBack> givenBack(
    const Scope& scope,
    const Node& node,
    const std::string& name) {
  const Argument& first = node.inputs[0].value;
  const std::vector<const Argument*> outputs = flatOutputs(node);
  const bool is_list = first.type == Type::List;
  std::vector<GivenBack> all;
  for (size_t i = 0;
       i < std::min<size_t>(outputs.size(), is_list ? first.items.size() : 1);
       ++i) {
    const Argument& operand = is_list ? first.items[i] : first;
    if (operand.type != Type::Tensor || outputs[i]->type != Type::Tensor) {
      continue;
    }
    const Value value = scope.valueOf(operand);
    const TensorMeta& meta = metaIn(scope.graph, operand.name);
    if (!value.attached.empty() &&
        (changesTensorItself(name) ||
         (mayGiveOperand(node, name, meta.dtype) &&
          looksAlike(meta, metaIn(scope.graph, outputs[i]->name))))) {
      all.push_back({&operand, outputs[i], value});
    }
  }
  return all;
}

} // namespace

void switchAutograd(
    Translation& translation,
    std::vector<Value>& values,
    bool on) {
  for (Value& value : values) {
    if (on != translation.has_autograd && value.type == Type::Tensor) {
      value = on ? reattached(value) : detached(translation.script, value);
    }
  }
  translation.has_autograd = on;
}

bool writeOnAttached(Scope& scope, const Node& node, const Target& target) {
  if (scope.translation.has_autograd || target.space != "aten" ||
      node.inputs.empty()) {
    return false;
  }
  const std::vector<GivenBack> all = givenBack(scope, node, target.name);
  if (all.empty()) {
    return false;
  }
  // Autograd works out the gradient of a view anew, from its strides.
  const Value& first = all[0].value;
  const Value before = transposesInPlace(target.name) && !first.is_view
      ? scope.script.assign(
            Type::Tensor, helper("kept_for_backward", {first.attached}))
      : Value();
  for (const GivenBack& each : all) {
    scope.define(*each.operand, reattached(each.value));
  }
  writeCall(scope, node, target);
  if (before.type == Type::Tensor) {
    scope.script.add(
        helper("pass_gradient_on_unchanged", {first.attached, before.code}));
  }
  for (const GivenBack& each : all) {
    Value result = detached(scope.script, scope.valueOf(*each.output));
    result.is_view = each.value.is_view;
    scope.define(*each.output, result);
    scope.define(*each.operand, result);
  }
  return true;
}

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
