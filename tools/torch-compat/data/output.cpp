#include <tools/torch-compat/data/output.h>

#include <tools/torch-compat/system/text.h>

#include <cmath>

namespace torch_compat {
namespace {

constexpr double kTolerance = 1e-4;

double relativeDifference(const Array& expected, const Array& actual) {
  double scale = 0;
  double difference = 0;
  for (size_t i = 0; i < expected.numberCount(); ++i) {
    const double a = expected.number(i);
    const double b = actual.number(i);
    if (std::isfinite(a) && std::isfinite(b)) {
      scale = std::fmax(scale, std::fabs(a));
      difference = std::fmax(difference, std::fabs(a - b));
    } else if (a != b && !(std::isnan(a) && std::isnan(b))) {
      return INFINITY;
    }
  }
  return difference == 0 ? 0 : difference / scale;
}

Comparison compareOne(const Output& expected, const Output& actual) {
  if (expected.name != actual.name || expected.type != actual.type) {
    return {
        expected.name + " of type " + expected.type + " became " + actual.name +
        " of type " + actual.type};
  }
  const Dtype* dtype = expected.array.dtype;
  if (dtype == nullptr || dtype->isExact() ||
      expected.array.shape != actual.array.shape) {
    const bool equal = expected.text == actual.text &&
        expected.array.bytes == actual.array.bytes;
    return {equal ? "" : expected.name + " has other values"};
  }
  const double difference = relativeDifference(expected.array, actual.array);
  if (difference > kTolerance) {
    return {
        expected.name + " differs by " + formatNumber(difference, 3) +
        " of its largest value"};
  }
  return {"", difference};
}

} // namespace

Comparison compareOutputs(
    const std::vector<Output>& expected,
    const std::vector<Output>& actual) {
  if (expected.size() != actual.size()) {
    return {
        counted(expected.size(), "output") + " became " +
        std::to_string(actual.size())};
  }
  Comparison all;
  for (size_t i = 0; i < expected.size() && all.mismatch.empty(); ++i) {
    const Comparison one = compareOne(expected[i], actual[i]);
    all = {
        one.mismatch,
        std::fmax(all.largest_difference, one.largest_difference)};
  }
  return all;
}

} // namespace torch_compat
