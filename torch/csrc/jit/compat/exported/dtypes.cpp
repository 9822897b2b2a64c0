#include <torch/csrc/jit/compat/exported/dtypes.h>

#include <torch/csrc/jit/compat/exported/program.h>
#include <torch/csrc/jit/compat/format/identify.h>

namespace torch {
namespace jit {
namespace compat {
namespace exported {
namespace {

constexpr Dtype kDtypes[] = {
    {0, 1, "uint8", "Byte", 1},
    {1, 2, "int8", "Char", 1},
    {2, 3, "int16", "Short", 2},
    {3, 4, "int32", "Int", 4},
    {kInt64, 5, "int64", "Long", 8},
    {kFloat16, 6, "float16", "Half", 2},
    {kFloat32, 7, "float32", "Float", 4},
    {kFloat64, 8, "float64", "Double", 8},
    {8, 9, "complex32", "ComplexHalf", 4},
    {9, 10, "complex64", "ComplexFloat", 8},
    {10, 11, "complex128", "ComplexDouble", 16},
    {kBool, 12, "bool", "Bool", 1},
    {kBFloat16, 13, "bfloat16", "BFloat16", 2},
    {23, 30, "float8_e5m2", "Float8_e5m2", 1},
    {24, 29, "float8_e4m3fn", "Float8_e4m3fn", 1},
    {25, 32, "float8_e5m2fnuz", "Float8_e5m2fnuz", 1},
    {26, 31, "float8_e4m3fnuz", "Float8_e4m3fnuz", 1},
    {27, 28, "uint16", "UInt16", 2},
    {28, 34, "uint32", "UInt32", 4},
    {29, 35, "uint64", "UInt64", 8},
    {44, 33, "float8_e8m0fnu", "Float8_e8m0fnu", 1},
};

template <typename Test>
const Dtype& dtypeWhere(const Test& test, const std::string& wanted) {
  for (const Dtype& dtype : kDtypes) {
    if (test(dtype)) {
      return dtype;
    }
  }
  throw Unsupported(
      "the model has the dtype " + wanted +
      ", which is not known. Export it with another dtype.");
}

} // namespace

const Dtype& dtypeNumbered(int number) {
  return dtypeWhere(
      [&](const Dtype& dtype) { return dtype.number == number; },
      std::to_string(number));
}

const Dtype& dtypeInFile(int64_t number_in_file) {
  return dtypeWhere(
      [&](const Dtype& dtype) {
        return dtype.number_in_file == number_in_file;
      },
      std::to_string(number_in_file));
}

const Dtype& dtypeInPickle(const std::string& global) {
  const std::string name = global.substr(global.find('\n') + 1);
  return dtypeWhere(
      [&](const Dtype& dtype) {
        return name == dtype.name ||
            name == dtype.storage + std::string("Storage");
      },
      excerpt(name));
}

} // namespace exported
} // namespace compat
} // namespace jit
} // namespace torch
