#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace torch {
namespace jit {
namespace compat {

struct Dtype {
  int number; // Of c10::ScalarType, and so in TorchScript's code.
  const char* name; // "float32"

  // Only the dtypes that a .pt2 can hold have these three.
  const char* storage = ""; // "Float", as in torch.FloatStorage
  size_t size = 0; // In bytes.
  int number_in_pt2 = 0;

  // For those that NumPy has too, its letter: b(ool), u(nsigned), i(nteger),
  // f(loat) or c(omplex).
  char kind = '\0';

  bool isInNumPy() const {
    return kind != '\0';
  }
  bool isExact() const {
    return kind == 'b' || kind == 'u' || kind == 'i';
  }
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

// All that the newest PyTorch has. Each stands at the index of its number.
const std::vector<Dtype>& allDtypes();

// Null for one that is unknown.
const Dtype* findDtype(int64_t number);
const Dtype* findDtype(const std::string& name);

} // namespace compat
} // namespace jit
} // namespace torch
