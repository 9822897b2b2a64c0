#include <torch/csrc/jit/compat/pt2/casts.h>

#include <torch/csrc/jit/compat/pt2/dtypes.h>
#include <torch/csrc/jit/compat/support/text.h>
#include <torch/csrc/jit/compat/tables/operator_facts.h>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {
namespace {

bool isCastable(int dtype) {
  return isLowPrecision(dtype) || dtype == kFloat32;
}

void requireRecorded(
    const Translation& translation,
    const Target& target,
    const TensorMeta& result) {
  const auto region = translation.autocast_lowers.find(
      result.device.substr(0, result.device.find(':')));
  if (region != translation.autocast_lowers.end() && region->second &&
      result.dtype == kFloat32 &&
      hasFact(target.op(), Fact::EagerAutocastReduced)) {
    throw Unsupported(
        "the model has an autocast region, and the export has not recorded the "
        "dtypes in it. Export it with strict=False.");
  }
}

} // namespace

bool isAutocast(
    const Translation& translation,
    const Node& node,
    const Target& target,
    const TensorMeta& operand,
    const TensorMeta* first,
    const TensorMeta& result) {
  if (!translation.in_autocast) {
    return false;
  }
  requireRecorded(translation, target, result);
  if (!isCastable(operand.dtype) || !isCastable(result.dtype) ||
      operand.dtype == result.dtype || inputNamed(node, "dtype") ||
      isOneOf(target.name, {"to", "type_as"}) || endsWith(target.name, "_")) {
    return false;
  }
  // These stay in float32 beside an input that is not, with autocast or
  // without.
  const bool is_auxiliary = operand.sizes.empty() ||
      (contains(target.name, "norm") && first && first->dtype == result.dtype);
  return !(isLowPrecision(result.dtype) && is_auxiliary);
}

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
