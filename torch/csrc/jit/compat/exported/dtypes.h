#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace torch {
namespace jit {
namespace compat {
namespace exported {

struct Dtype {
  int number; // Of c10::ScalarType.
  int number_in_file;
  const char* name; // "float32"
  const char* storage; // "Float", as in torch.FloatStorage
  int64_t size;
};

constexpr int kInt64 = 4;
constexpr int kFloat16 = 5;
constexpr int kFloat32 = 6;
constexpr int kFloat64 = 7;
constexpr int kBool = 11;
constexpr int kBFloat16 = 15;

inline bool isLowPrecision(int dtype) {
  return dtype == kFloat16 || dtype == kBFloat16;
}

// These throw Unsupported for one that is unknown.
const Dtype& dtypeNumbered(int number);
const Dtype& dtypeInFile(int64_t number_in_file);
// By the name in a pickle, such as "torch\nFloatStorage" or "torch\nuint16".
const Dtype& dtypeInPickle(const std::string& global);

} // namespace exported
} // namespace compat
} // namespace jit
} // namespace torch
