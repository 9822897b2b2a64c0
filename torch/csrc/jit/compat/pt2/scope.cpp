#include <torch/csrc/jit/compat/pt2/scope.h>

#include <torch/csrc/jit/compat/format/identify.h>
#include <torch/csrc/jit/compat/pt2/dtypes.h>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {

Value Scope::valueOf(const Argument& argument) const {
  if (argument.type == Type::Device) {
    // A model that was exported on a GPU may have put something on the CPU.
    const bool stays =
        argument.text == "cpu" && translation.exported_device != "cpu";
    return {Type::Device, stays ? "torch.device(\"cpu\")" : translation.device};
  }
  if (argument.name.empty()) {
    return literalOf(argument);
  }
  const auto found = values_.find(argument.name);
  if (found == values_.end()) {
    throw FormatError(
        "its graph uses " + excerpt(argument.name) + " before it has a value");
  }
  return found->second;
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
