#include <cli/data/difference.h>

#include <cli/system/text.h>

#include <algorithm>
#include <cmath>

namespace torch_compat {
namespace {

// Rounding moves an element by a share of its own size. It also moves it by a
// share of the values around it, because a small sum may have large terms.
struct Rounding {
  double of_itself;
  double of_its_kind;
  double of_largest; // For a slice that is zero on paper.
};
constexpr Rounding kFine = {1e-4, 3e-5, 4e-6};
constexpr Rounding kCoarse = {2e-2, 2e-2, 2e-2};
// No larger error is put down to the other slices, however large those are.
constexpr double kMostFromOtherSlices = 0.02;

size_t elementCount(const Array& array) {
  return array.bytes.size() / array.dtype->size;
}

// Of an element's finite parts. A complex one has two parts.
double sizeOf(const Array& array, size_t index) {
  const size_t parts = array.dtype->kind == 'c' ? 2 : 1;
  double size = 0;
  for (size_t i = index * parts; i < (index + 1) * parts; ++i) {
    const double part = std::fabs(array.number(i));
    size = std::isfinite(part) ? std::max(size, part) : size;
  }
  return size;
}

// Two NaNs are equal, and a NaN is infinitely far from a number.
double distanceAt(const Array& expected, const Array& actual, size_t index) {
  const size_t parts = expected.dtype->kind == 'c' ? 2 : 1;
  double distance = 0;
  for (size_t i = index * parts; i < (index + 1) * parts; ++i) {
    const double a = expected.number(i);
    const double b = actual.number(i);
    if (std::isfinite(a) && std::isfinite(b)) {
      distance = std::max(distance, std::fabs(a - b));
    } else if (a != b && !(std::isnan(a) && std::isnan(b))) {
      return INFINITY;
    }
  }
  return distance;
}

// Whether a slice whose values reach only this share of the largest holds
// another quantity than the rest. It has to be far smaller, and not by chance:
// among many short slices of normally distributed values, one is always small.
bool isOwnKind(double share, size_t slices, size_t elements) {
  const auto many = static_cast<double>(slices);
  const auto all = static_cast<double>(elements);
  const double chance_of_element = share * std::sqrt(1.3 * std::log(all));
  const double chance = many * std::pow(chance_of_element, all / many);
  return share < 1.0 / 32 && chance < 0.1 / many;
}

// How large the values of each element's kind are. One array may hold several
// kinds, such as a detector's pixels and scores, each in slices of its own.
class Scales {
 public:
  explicit Scales(const Array& array) {
    const size_t count = elementCount(array);
    for (size_t i = 0; i < count; ++i) {
      largest_ = std::max(largest_, sizeOf(array, i));
    }
    size_t stride = count;
    for (const int64_t size : array.shape) {
      if (size > 1 && count > 0) {
        stride /= size;
        addDimension(array, size, stride);
      }
    }
  }

  double largest() const {
    return largest_;
  }

  double at(size_t index) const {
    double scale = largest_;
    for (const Dimension& each : dimensions_) {
      scale = std::min(
          scale, each.slices[index / each.stride % each.slices.size()]);
    }
    return scale;
  }

 private:
  struct Dimension {
    size_t stride;
    std::vector<double> slices;
  };

  void addDimension(const Array& array, size_t size, size_t stride) {
    const size_t count = elementCount(array);
    std::vector<double> slices(size);
    for (size_t i = 0; i < count; ++i) {
      double& slice = slices[i / stride % size];
      slice = std::max(slice, sizeOf(array, i));
    }
    for (double& slice : slices) {
      slice = isOwnKind(slice / largest_, size, count) ? slice : largest_;
    }
    dimensions_.push_back({stride, std::move(slices)});
  }

  double largest_ = 0;
  std::vector<Dimension> dimensions_;
};

double allowedAt(
    const Array& expected,
    size_t index,
    const Scales& scales,
    const Tolerance& tolerance) {
  if (tolerance.share >= 0) {
    return tolerance.share * scales.largest();
  }
  const Rounding& rounding = tolerance.is_coarse ? kCoarse : kFine;
  return std::max(
      {rounding.of_itself * sizeOf(expected, index),
       rounding.of_its_kind * scales.at(index),
       std::min(rounding.of_largest * scales.largest(), kMostFromOtherSlices)});
}

// "[0, 4]"
std::string describeIndex(const Array& array, size_t index) {
  std::vector<std::string> places(array.shape.size());
  for (size_t dim = places.size(); dim-- > 0; index /= array.shape[dim]) {
    places[dim] = std::to_string(index % array.shape[dim]);
  }
  return "[" + join(places, ", ") + "]";
}

} // namespace

Comparison compareValues(
    const std::string& name,
    const Array& expected,
    const Array& actual,
    const Tolerance& tolerance) {
  if (expected.dtype == actual.dtype && expected.bytes == actual.bytes) {
    return {};
  }
  const bool is_exact = expected.dtype->isExact();
  const size_t size = expected.dtype->size;
  const Scales scales(expected);
  double farthest = 0;
  size_t differing = 0;
  size_t worst = 0;
  double worst_excess = 0;
  for (size_t i = 0; i < elementCount(expected); ++i) {
    const double distance = distanceAt(expected, actual, i);
    const double allowed =
        is_exact ? 0 : allowedAt(expected, i, scales, tolerance);
    farthest = std::max(farthest, distance);
    // A double cannot tell large integers apart.
    if (is_exact ? expected.bytes.compare(
                       i * size, size, actual.bytes, i * size, size) != 0
                 : distance > allowed) {
      const double excess = allowed > 0 ? distance / allowed : INFINITY;
      ++differing;
      worst = excess > worst_excess ? i : worst;
      worst_excess = std::max(worst_excess, excess);
    }
  }
  const double share = farthest == 0 ? 0 : farthest / scales.largest();
  if (differing == 0) {
    return {"", share};
  }
  const std::string amount = is_exact
      ? ""
      : "by " + formatNumber(share, 3) + " of its largest value, ";
  const std::string place = expected.shape.empty()
      ? "It"
      : "At " + describeIndex(expected, worst) + " it";
  return {
      name + " differs " + amount + "in " + std::to_string(differing) + " of " +
          counted(elementCount(expected), "element") + ". " + place + " is " +
          actual.describeElement(worst) + ", and should be " +
          expected.describeElement(worst),
      share};
}

} // namespace torch_compat
