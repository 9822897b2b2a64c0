#pragma once

// A trace holds the 2 of `x / 2` as a tensor without dimensions, which promotes
// dtypes in another way than a number. The optimizer turns it back, but code
// may run without that (specialize/calls.h).

#include <torch/csrc/jit/compat/ops/call.h>

namespace torch {
namespace jit {
namespace compat {

// Whether the optimizer takes a constant without dimensions as a number there.
bool isPlaceOfNumber(const Call& call, size_t index);

// True if it has changed the call.
bool restoreTracedNumber(Call& call);

} // namespace compat
} // namespace jit
} // namespace torch
