#pragma once

// Reads operators.txt, results.txt and effects.txt. The last is generated, by
// watching the newest PyTorch.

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
  // It is never computed in float32, because it goes by its operand's dtype, or
  // has a kernel for any dtype.
  NeverUpcast,
  // It rounds its operands to their common dtype first, and that can decide.
  Compares,
  // It promotes its two operands, and a trace holds a number in the second
  // place as a tensor.
  Arithmetic,
  // It may make a complex tensor of real ones, though its name does not say so.
  GivesComplex,

  // Those of results.txt. Unless the call names a dtype, the result has that of
  // the first argument; has it if that is floating; has the one to which the
  // operands are promoted; has the one that all operands share; or is bool.
  KeepsDtype,
  KeepsFloat,
  Promotes,
  Multiplies,
  GivesBool,
  // It has the rank of the first argument; the highest of all arguments; one
  // dimension for each of the sizes given; the first argument's with `keepdim`;
  // or the weight's, less one if the input has no batch dimension.
  KeepsRank,
  Broadcasts,
  TakesSizes,
  Reduces,
  Convolves,

  // The rest are those of effects.txt.
  // It changes the sizes, strides or storage of the tensor that it is given.
  ReshapesInPlace,
  // It gives a view or a copy, depending on the strides.
  ViewOrCopy,
  DrawsRandomNumbers,
  // These name arguments. Though no release declares it, the operator may give
  // one or a view of it; do that with a list of one tensor; or write to one.
  UndeclaredView,
  UndeclaredViewIfAlone,
  UndeclaredWrite,
};

// `op` is a qualified name without an overload, such as "aten::addmm".
bool hasFact(const std::string& op, Fact fact);

// The same for a fact about one of its arguments.
bool hasFact(const std::string& op, Fact fact, const std::string& argument);

} // namespace compat
} // namespace jit
} // namespace torch
