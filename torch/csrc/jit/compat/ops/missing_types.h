#pragma once

// Calls with values that the runtime has no type for: newer dtypes and layouts,
// bools as keys (1.6), and bools or complex numbers as scalars (to 1.8).

#include <torch/csrc/jit/compat/ops/call.h>

namespace torch {
namespace jit {
namespace compat {

// The key type of a dictionary that holds bools on 1.6. It equals
// int, and only its address tells the two apart.
const TypePtr& boolKeyType();

// Emits what takes the place of the call, or returns null.
Value* emitMissingType(const Call& call);

// Gives the call arguments that the runtime can take, or that raise if it
// cannot. False if the call stays as it was.
bool guardTypes(Call& call);

} // namespace compat
} // namespace jit
} // namespace torch
