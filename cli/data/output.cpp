#include <cli/data/output.h>

#include <cli/system/text.h>

#include <algorithm>
#include <cmath>

namespace torch_compat {
namespace {

// As a share of an output's largest value. Rounding to half moves that of a
// deep network by a few hundredths.
constexpr double kBeyondRounding = 0.2;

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
  return expected.array.dtype == nullptr ? Comparison()
                                         : compareValues(
                                               expected.name,
                                               expected.array,
                                               actual.array,
                                               {expected.isInLowPrecision()});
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
  return {
      "",
      compareValues(expected.name, expected.array, actual.array, {})
          .largest_difference};
}

// Whether rounding has changed which objects or tokens the model picks.
bool hasTipped(const Output& expected, const Output& actual) {
  return expected.array.shape != actual.array.shape ||
      (expected.array.dtype != nullptr && expected.array.dtype->isExact() &&
       expected.array.bytes != actual.array.bytes);
}

// In any order, since a detector sorts its objects by their scores.
bool hasOtherValues(const Array& expected, const Array& actual) {
  std::vector<double> before;
  std::vector<double> after;
  for (size_t i = 0; i < expected.numberCount(); ++i) {
    // A mask's lowest number becomes that of half.
    if (std::fabs(expected.number(i)) <= 65504) {
      before.push_back(expected.number(i));
      after.push_back(actual.number(i));
    }
  }
  std::sort(before.begin(), before.end());
  std::sort(after.begin(), after.end());
  const double largest = before.empty()
      ? 0
      : std::max(std::fabs(before.front()), std::fabs(before.back()));
  return !std::equal(
      before.begin(), before.end(), after.begin(), [&](double a, double b) {
        return std::fabs(a - b) <= kBeyondRounding * largest;
      });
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

bool Output::isInLowPrecision() const {
  return array.dtype == findDtype("float16") || contains(type, "BFloat16");
}

Comparison compareOutputs(
    const std::vector<Output>& expected,
    const std::vector<Output>& actual) {
  return compareAll(expected, actual, compareOne);
}

Comparison compareAcrossDtypes(
    const std::vector<Output>& expected,
    const std::vector<Output>& actual,
    bool has_become_half) {
  Comparison all = compareAll(expected, actual, compareOneAcrossDtypes);
  const auto is_comparable = [](const Output& before, const Output& after) {
    return !hasTipped(before, after);
  };
  if (!all.mismatch.empty() || !has_become_half ||
      !std::equal(
          expected.begin(), expected.end(), actual.begin(), is_comparable)) {
    return all;
  }
  for (size_t i = 0; i < expected.size(); ++i) {
    const Array& before = expected[i].array;
    const Array& after = actual[i].array;
    if (before.dtype != nullptr && after.dtype != nullptr &&
        hasOtherValues(before, after)) {
      return compareValues(expected[i].name, before, after, {true});
    }
  }
  return all;
}

} // namespace torch_compat
