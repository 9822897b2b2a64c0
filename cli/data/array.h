#pragma once

#include <torch/csrc/jit/compat/tables/dtypes.h>

#include <cstdint>
#include <string>
#include <vector>

namespace torch_compat {

namespace compat = torch::jit::compat;

using compat::Dtype;
using compat::findDtype;

// "float16" for "Half", "fp16" and "torch.float16", and so on. That includes
// "bfloat16", which NumPy lacks. Empty for what is no dtype.
std::string dtypeNameOf(const std::string& spelling);

// Null unless both PyTorch and NumPy have it.
const Dtype* numPyDtype(const std::string& name);

// A dense tensor without LibTorch: row-major, in this machine's byte order.
struct Array {
  const Dtype* dtype = nullptr; // One that NumPy has.
  std::vector<int64_t> shape;
  std::string bytes;

  // A complex element counts as two numbers.
  size_t numberCount() const;
  double number(size_t index) const;

  std::string describeType() const; // "float32 [1, 14]"
  std::string describeElement(size_t index) const;
  std::string describeValues() const; // The first few, and their range.
};

// The bytes that an array takes. False if a size is negative, or if that many
// bytes cannot be counted.
bool countBytes(
    const std::vector<int64_t>& shape,
    const Dtype& dtype,
    int64_t& bytes);

} // namespace torch_compat
