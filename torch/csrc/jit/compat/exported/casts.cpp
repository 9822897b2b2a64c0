#include <torch/csrc/jit/compat/exported/casts.h>

#include <torch/csrc/jit/compat/exported/dtypes.h>
#include <torch/csrc/jit/compat/source/text.h>

namespace torch {
namespace jit {
namespace compat {
namespace exported {
namespace {

// Autocast lowers these on every device.
constexpr char kProducts[] =
    "linear matmul mm bmm addmm baddbmm conv1d conv2d conv3d "
    "conv_transpose1d conv_transpose2d conv_transpose3d "
    "scaled_dot_product_attention";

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
      result.dtype == kFloat32 && hasWord(kProducts, target.name)) {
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
      hasWord("to type_as", target.name) || endsWith(target.name, "_")) {
    return false;
  }
  // These stay in float32 beside an input that is not, with autocast or
  // without.
  const bool is_auxiliary = operand.sizes.empty() ||
      (contains(target.name, "norm") && first && first->dtype == result.dtype);
  return !(isLowPrecision(result.dtype) && is_auxiliary);
}

} // namespace exported
} // namespace compat
} // namespace jit
} // namespace torch
