#include <cli/data/output.h>

#include <cli/system/text.h>

#include <cmath>

namespace torch_compat {
namespace {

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
  if (expected.text != actual.text ||
      expected.array.shape != actual.array.shape) {
    return {expected.name + " has other values"};
  }
  return expected.array.dtype == nullptr
      ? Comparison()
      : compareValues(expected.name, expected.array, actual.array, kTolerance);
}

Comparison compareOneAcrossDtypes(
    const Output& expected,
    const Output& actual) {
  if (expected.array.dtype == nullptr || actual.array.dtype == nullptr) {
    return {};
  }
  // A detector may find one object more or less.
  if (expected.array.shape != actual.array.shape) {
    return {"", INFINITY};
  }
  for (size_t i = 0; i < expected.array.numberCount(); ++i) {
    if (std::isfinite(expected.array.number(i)) &&
        !std::isfinite(actual.array.number(i))) {
      return {expected.name + " overflows in the new dtype"};
    }
  }
  return {"", relativeDifference(expected.array, actual.array)};
}

Comparison compareAll(
    const std::vector<Output>& expected,
    const std::vector<Output>& actual,
    Comparison (*compare)(const Output&, const Output&)) {
  if (expected.size() != actual.size()) {
    return {
        counted(expected.size(), "output") + " became " +
        std::to_string(actual.size())};
  }
  Comparison all;
  for (size_t i = 0; i < expected.size() && all.mismatch.empty(); ++i) {
    const Comparison one = compare(expected[i], actual[i]);
    all = {
        one.mismatch,
        std::fmax(all.largest_difference, one.largest_difference)};
  }
  return all;
}

} // namespace

Comparison compareValues(
    const std::string& name,
    const Array& expected,
    const Array& actual,
    double tolerance) {
  if (expected.dtype->isExact()) {
    return {expected.bytes == actual.bytes ? "" : name + " has other values"};
  }
  const double difference = relativeDifference(expected, actual);
  if (difference > tolerance) {
    return {
        name + " differs by " + formatNumber(difference, 3) +
        " of its largest value"};
  }
  return {"", difference};
}

Comparison compareOutputs(
    const std::vector<Output>& expected,
    const std::vector<Output>& actual) {
  return compareAll(expected, actual, compareOne);
}

Comparison compareAcrossDtypes(
    const std::vector<Output>& expected,
    const std::vector<Output>& actual) {
  return compareAll(expected, actual, compareOneAcrossDtypes);
}

} // namespace torch_compat
