#pragma once

// What a specialized graph takes for granted about the arguments of its
// function, and about the attributes that it reaches through them.

#include <torch/csrc/jit/compat/core/runtime.h>
#include <torch/csrc/jit/compat/core/tensor_facts.h>

namespace torch {
namespace jit {
namespace compat {

// An argument or an attribute. Only the fields that are set are relied on.
struct Premise {
  static constexpr size_t kArgument = -1;

  Premise(size_t owner, size_t slot) : owner(owner), slot(slot) {}

  size_t owner; // The index of the premise whose attribute it is, or kArgument.
  size_t slot; // Its place among the attributes, or among the arguments.
  bool is_assigned = false; // By the function. The premise is of its old value.

  c10::optional<bool> is_none;
  c10::optional<bool> flag;
  c10::optional<TensorFacts> tensor;
  c10::optional<std::vector<int64_t>> sizes;
  c10::optional<bool> is_contiguous;
  // Any tensor in it has one of the dtypes of `Premises::contained`.
  bool is_container = false;
};

struct Premises {
  std::vector<Premise> values; // An owner comes before its attributes.
  DtypeSet contained = kOrdinaryDtypes;

  bool holdFor(at::ArrayRef<IValue> arguments) const;
};

// Nothing is known of an undefined tensor.
TensorFacts factsOfTensor(const at::Tensor& tensor);

bool isDense(const at::Tensor& tensor);
bool mayHoldTensors(const TypePtr& type);

// Of all the tensors in it.
DtypeSet dtypesIn(const IValue& value);

} // namespace compat
} // namespace jit
} // namespace torch
