#pragma once

// Reads operators.txt, which has a row for each operator with its facts.

#include <string>

namespace torch {
namespace jit {
namespace compat {

enum class Fact {
  // TorchScript's autocast, which has one policy for both devices, casts the
  // arguments to half or bfloat16; to float32; to float32 unless the call names
  // a dtype; or does that on a GPU only.
  AutocastReduced,
  AutocastFull,
  AutocastFullWithoutDtype,
  AutocastFullOnGpu,
  // Eager mode's autocast lowers it on every device.
  EagerAutocastReduced,
  // In half or bfloat16, an old CPU kernel is wrong by more than a rounding.
  InaccurateInHalf,
  // Its backport rounds only once, or leaves its sums to the runtime's kernels,
  // which on a GPU accumulate in float32 and are faster in half.
  BackportAccurateInHalf,
  // It is never computed in float32, because it goes by its operand's dtype,
  // may give a view without declaring it, or has a kernel for any dtype.
  NeverUpcast,
  // Without a dtype it makes a float32 tensor, or in the case of `full` may.
  Float32ByDefault,
  // Its result is never an integer or a bool.
  GivesFloat,
  // That holds if it holds for its first argument.
  KeepsFloat,
  // It promotes its two operands, and a trace holds a number in the second
  // place as a tensor.
  Arithmetic,
  // It may make a complex tensor of real ones, though its name does not say so.
  GivesComplex,
  // It changes the sizes of the tensor that it is given.
  ReshapesInPlace,
  // It gives a view or a copy, depending on the strides.
  ViewOrCopy,
  // It may give its input or a view of it, though no release declares that.
  UndeclaredView,
  // It draws random numbers, which old optimizers do not know.
  UndeclaredRandom,
};

// `op` is a qualified name without an overload, such as "aten::addmm".
bool hasFact(const std::string& op, Fact fact);

} // namespace compat
} // namespace jit
} // namespace torch
