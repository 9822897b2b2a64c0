#pragma once

// Stored tensors that the runtime's unpickler misreads or does not know: those
// with the conjugate or negative bit, sparse ones, and those of newer dtypes.
// The pickle is changed so that the runtime reads such a tensor as a tuple of
// its parts, and the tensor is put together before any code gets to see it.

#include <torch/csrc/jit/compat/core/runtime.h>

#include <map>

namespace torch {
namespace jit {
namespace compat {

// Of a tuple or a list.
std::vector<IValue> elementsOf(const IValue& sequence);

// What a pickle holds of these.
struct UnusualTensors {
  std::vector<std::string> missing_dtypes; // Such as "torch.uint16".
  std::string missing_layout; // Such as "torch.sparse_csr", or empty.
  bool has_sparse = false;
  bool has_bits = false;
  bool shares_across_bits = false; // As a tensor and its conj() do.
};

// Changes the pickle if it has sparse tensors or bits. Throws FormatError and
// LimitError.
UnusualTensors takeTensorsApart(std::string& pickle);

// One for each changed pickle, so that what was shared in it stays shared.
class TensorAssembler {
 public:
  // Lists and dictionaries are changed in place. Objects are not entered.
  IValue assemble(const IValue& value, size_t depth = 0);

 private:
  at::Tensor resolveBits(const at::Tensor& stored, int64_t bits);

  // Each also holds the original, so that its address is not used again.
  std::map<const void*, std::pair<IValue, IValue>> tuples_;
  std::map<std::pair<const void*, int64_t>, std::pair<at::Tensor, at::Tensor>>
      storages_;
};

} // namespace compat
} // namespace jit
} // namespace torch
