#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace torch_compat {

// An element type that both PyTorch and NumPy have.
struct Dtype {
  const char* name; // "float32"
  char
      kind; // NumPy's letter: b(ool), u(nsigned), i(nteger), f(loat), c(omplex)
  size_t size;

  bool isExact() const {
    return kind != 'f' && kind != 'c';
  }
};

const std::vector<Dtype>& allDtypes();

// "float16" for "Half", "fp16" and "torch.float16", and so on. That includes
// "bfloat16", which NumPy lacks. Empty for what is no dtype.
std::string dtypeNameOf(const std::string& spelling);

// By the name in allDtypes(). Null if there is none.
const Dtype* findDtype(const std::string& name);

// A dense tensor without LibTorch: row-major, in this machine's byte order.
struct Array {
  const Dtype* dtype = nullptr;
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
