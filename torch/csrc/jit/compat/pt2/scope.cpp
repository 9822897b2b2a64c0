#include <torch/csrc/jit/compat/pt2/scope.h>

#include <torch/csrc/jit/compat/format/identify.h>
#include <torch/csrc/jit/compat/pt2/arithmetic.h>
#include <torch/csrc/jit/compat/pt2/dtypes.h>

#include <algorithm>
#include <cmath>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {

Value Scope::valueOf(const Argument& argument) const {
  return exact(script, operandOf(argument));
}

Value Scope::operandOf(const Argument& argument) const {
  if (argument.type == Type::Device) {
    return {Type::Device, deviceOf(argument.text)};
  }
  if (argument.name.empty()) {
    return argument.type == Type::Float
        ? Value{Type::Float, codeOf(argument.real)}
        : literalOf(argument);
  }
  const auto found = values_.find(argument.name);
  if (found == values_.end()) {
    throw FormatError(
        "its graph uses " + excerpt(argument.name) + " before it has a value");
  }
  return found->second;
}

std::string Scope::deviceOf(const std::string& exported) const {
  // A model that was exported on a GPU may have put something on the CPU.
  if (exported != "cpu" || translation.exported_device == "cpu") {
    return translation.device;
  }
  const std::string cpu = call("device", {quote("cpu")});
  return script
      .share(Type::Device, helper("hidden_device", {cpu, translation.anchor}))
      .code;
}

std::string Scope::codeOf(double number) const {
  return number == 0 && std::signbit(number)
      ? script.share(Type::Float, helper("negative_zero", {translation.anchor}))
            .code
      : floatLiteral(number);
}

bool Scope::isUsed(const Argument& output) {
  const auto note = [this](const Argument& argument) {
    used_.insert(argument.name);
    for (const Argument& item : argument.items) {
      used_.insert(item.name);
    }
  };
  if (used_.empty()) {
    std::for_each(graph.outputs.begin(), graph.outputs.end(), note);
    for (const Node& node : graph.nodes) {
      for (const Node::Input& input : node.inputs) {
        note(input.value);
      }
    }
  }
  return !output.name.empty() && used_.count(output.name) > 0;
}

std::vector<Value> Scope::valuesOf(const Argument& argument) const {
  if (argument.type != Type::List) {
    return {valueOf(argument)};
  }
  std::vector<Value> values;
  for (const Argument& item : argument.items) {
    values.push_back(valueOf(item));
  }
  return values;
}

void Scope::define(const Argument& output, Value value) {
  if (output.name.empty()) {
    return;
  }
  if (value.type == Type::Tensor) {
    value.meta = &metaIn(graph, output.name);
    translation.has_low_precision |= isLowPrecision(value.meta->dtype);
    if (!value.storage) {
      translation.strides.addOwner(value);
    }
  }
  values_[output.name] = std::move(value);
}

std::vector<const Argument*> flatOutputs(const Node& node) {
  std::vector<const Argument*> outputs;
  for (const Argument& output : node.outputs) {
    if (output.type != Type::List) {
      outputs.push_back(&output);
    }
    for (const Argument& item : output.items) {
      outputs.push_back(&item);
    }
  }
  return outputs;
}

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
