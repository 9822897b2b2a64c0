#include <cli/data/array.h>

#include <cli/system/text.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstring>
#include <map>

namespace torch_compat {
namespace {

template <typename T>
T valueAt(const std::string& bytes, size_t index) {
  T value;
  std::memcpy(&value, bytes.data() + index * sizeof(T), sizeof(T));
  return value;
}

double fromHalf(uint16_t bits) {
  const int exponent = (bits >> 10) & 0x1f;
  const int fraction = bits & 0x3ff;
  double magnitude = std::ldexp(fraction + 0x400, exponent - 25);
  if (exponent == 0) {
    magnitude = std::ldexp(fraction, -24);
  } else if (exponent == 0x1f) {
    magnitude = fraction == 0 ? INFINITY : NAN;
  }
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

int64_t integerAt(const Array& array, size_t index) {
  if (array.dtype->kind != 'i') {
    return valueAt<uint8_t>(array.bytes, index);
  }
  switch (array.dtype->size) {
    case 1:
      return valueAt<int8_t>(array.bytes, index);
    case 2:
      return valueAt<int16_t>(array.bytes, index);
    case 4:
      return valueAt<int32_t>(array.bytes, index);
    default:
      return valueAt<int64_t>(array.bytes, index);
  }
}

size_t numberSize(const Dtype& dtype) {
  return dtype.kind == 'c' ? dtype.size / 2 : dtype.size;
}

std::string describeRange(const Array& array) {
  size_t nans = 0;
  double low = INFINITY;
  double high = -INFINITY;
  for (size_t i = 0; i < array.numberCount(); ++i) {
    const double value = array.number(i);
    nans += std::isnan(value) ? 1 : 0;
    low = std::fmin(low, value);
    high = std::fmax(high, value);
  }
  std::vector<std::string> parts;
  if (nans < array.numberCount()) {
    parts = {"min " + formatNumber(low, 6), "max " + formatNumber(high, 6)};
  }
  if (nans > 0) {
    parts.push_back(std::to_string(nans) + " NaN");
  }
  return join(parts, ", ");
}

} // namespace

std::string dtypeNameOf(const std::string& spelling) {
  static const std::map<std::string, std::string> other_names = {
      {"byte", "uint8"},
      {"short", "int16"},
      {"int", "int32"},
      {"long", "int64"},
      {"half", "float16"},
      {"fp16", "float16"},
      {"f16", "float16"},
      {"bfloat16", "bfloat16"},
      {"bf16", "bfloat16"},
      {"float", "float32"},
      {"fp32", "float32"},
      {"f32", "float32"},
      {"double", "float64"},
      {"fp64", "float64"},
      {"f64", "float64"},
      {"cfloat", "complex64"},
      {"cdouble", "complex128"}};
  std::string name = compat::toLower(trim(spelling));
  for (const char* prefix : {"torch.", "numpy.", "np."}) {
    name.erase(0, startsWith(name, prefix) ? std::strlen(prefix) : 0);
  }
  const auto other = other_names.find(name);
  if (other != other_names.end()) {
    return other->second;
  }
  return numPyDtype(name) != nullptr ? name : "";
}

const Dtype* numPyDtype(const std::string& name) {
  const Dtype* dtype = findDtype(name);
  return dtype != nullptr && dtype->isInNumPy() ? dtype : nullptr;
}

size_t Array::numberCount() const {
  return bytes.size() / numberSize(*dtype);
}

double Array::number(size_t index) const {
  if (dtype->isExact()) {
    return static_cast<double>(integerAt(*this, index));
  }
  switch (numberSize(*dtype)) {
    case 2:
      return fromHalf(valueAt<uint16_t>(bytes, index));
    case 4:
      return valueAt<float>(bytes, index);
    default:
      return valueAt<double>(bytes, index);
  }
}

std::string Array::describeType() const {
  std::vector<std::string> sizes(shape.size());
  std::transform(shape.begin(), shape.end(), sizes.begin(), [](int64_t size) {
    return std::to_string(size);
  });
  return dtype->name + (" [" + join(sizes, ", ") + "]");
}

std::string Array::describeElement(size_t index) const {
  switch (dtype->kind) {
    case 'b':
      return integerAt(*this, index) != 0 ? "true" : "false";
    case 'f':
      return formatNumber(number(index), 6);
    case 'c': {
      const double imaginary = number(2 * index + 1);
      return formatNumber(number(2 * index), 6) +
          (std::signbit(imaginary) ? "" : "+") + formatNumber(imaginary, 6) +
          "j";
    }
    default:
      return std::to_string(integerAt(*this, index));
  }
}

std::string Array::describeValues() const {
  constexpr size_t kShown = 6;
  const size_t count = bytes.size() / dtype->size;
  std::vector<std::string> values;
  for (size_t i = 0; i < std::min(count, kShown); ++i) {
    values.push_back(describeElement(i));
  }
  if (count > kShown) {
    values.push_back("... (" + describeRange(*this) + ")");
  }
  return count == 0 ? "(empty)" : join(values, ", ");
}

bool countBytes(
    const std::vector<int64_t>& shape,
    const Dtype& dtype,
    int64_t& bytes) {
  bytes = static_cast<int64_t>(dtype.size);
  for (const int64_t size : shape) {
    if (size < 0 || __builtin_mul_overflow(bytes, size, &bytes)) {
      return false;
    }
  }
  return true;
}

} // namespace torch_compat
