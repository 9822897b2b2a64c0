#include <test/harness/compare.h>

namespace harness {
namespace {

// Everything about a leaf that must be the same, apart from tensors' and
// floats' values.
std::string outline(const Leaf& leaf) {
  if (leaf.value.isTensor()) {
    const auto tensor = leaf.value.toTensor();
    return c10::str(leaf.place, ": ", tensor.toString(), tensor.sizes());
  }
  const auto kind = c10::str(leaf.place, ": ", leaf.value.tagKind());
  return leaf.value.isDouble() ? kind : c10::str(kind, " ", leaf.value);
}

at::Tensor valuesOf(const c10::IValue& value) {
  if (value.isDouble()) {
    return at::full({1}, value.toDouble(), at::kDouble);
  }
  const auto tensor = value.toTensor().detach();
  const auto type = tensor.is_floating_point() ? at::kDouble : at::kLong;
  TORCH_CHECK(
      !tensor.is_complex(), "complex values are compared only in Python");
  return tensor.to(at::kCPU, type).flatten();
}

std::string valueDifference(
    const at::Tensor& right,
    const at::Tensor& found,
    double tolerance,
    double step) {
  auto close = right.eq(found);
  if (right.is_floating_point() && right.numel()) {
    const auto largest = right.masked_fill(at::isfinite(right).logical_not(), 0)
                             .abs()
                             .max()
                             .item<double>();
    // One step, dequantized in float32, can be a shade more than `step`.
    const double limit = step > 0 ? 1.001 * step : tolerance * largest;
    close = close.logical_or((right - found).abs().le(limit))
                .logical_or(at::isnan(right).logical_and(at::isnan(found)));
  }
  const auto wrong = close.logical_not().nonzero();
  if (!wrong.numel()) {
    return {};
  }
  const auto first = wrong[0].item<int64_t>();
  return c10::str(
      "element ",
      first,
      " is ",
      c10::IValue(found[first].item()),
      ", not ",
      c10::IValue(right[first].item()));
}

} // namespace

std::string difference(
    const std::vector<Leaf>& right,
    const c10::IValue& result,
    double tolerance,
    double step) {
  const auto found = leavesOf(result);
  if (found.size() != right.size()) {
    return c10::str(found.size(), " values, not ", right.size());
  }
  for (size_t i = 0; i < found.size(); ++i) {
    if (outline(found[i]) != outline(right[i])) {
      return c10::str(outline(found[i]), ", not ", outline(right[i]));
    }
    if (right[i].value.isTensor() || right[i].value.isDouble()) {
      const auto problem = valueDifference(
          valuesOf(right[i].value), valuesOf(found[i].value), tolerance, step);
      if (!problem.empty()) {
        return c10::str(outline(right[i]), ": ", problem);
      }
    }
  }
  return {};
}

} // namespace harness
