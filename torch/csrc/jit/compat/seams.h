#pragma once

// The functions of libtorch_cpu that the drop-in takes over.

#include <torch/csrc/jit/compat/elf/rebind.h>

namespace torch {
namespace jit {
namespace compat {

void addLoadSeams(std::vector<Seam>& seams);
void addReaderSeams(std::vector<Seam>& seams);
void addDebugSeams(std::vector<Seam>& seams);
void addPickleSeams(std::vector<Seam>& seams);
void addTypeSeams(std::vector<Seam>& seams);
void addOperatorSeams(std::vector<Seam>& seams);
void addOptimiserSeams(std::vector<Seam>& seams);

// A member function is replaced by a function that takes the object first,
// which is the same thing in the Itanium C++ ABI.
template <typename Function>
Seam seam(
    const char* symbol_prefix,
    Function* replacement,
    Function*& original) {
  return {
      symbol_prefix,
      reinterpret_cast<void*>(replacement),
      reinterpret_cast<void**>(&original)};
}

} // namespace compat
} // namespace jit
} // namespace torch
