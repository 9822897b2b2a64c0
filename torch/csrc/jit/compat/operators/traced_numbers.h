#pragma once

// A trace holds the 2 of `x / 2` as a tensor without dimensions, which promotes
// dtypes in another way than a number. The optimiser turns it back, but a long
// function runs without that (optimiser/long_functions.h).

#include <torch/csrc/jit/compat/operators/call.h>

namespace torch {
namespace jit {
namespace compat {

// Whether the optimiser takes a constant without dimensions as a number there.
bool isPlaceOfNumber(const Call& call, size_t index);

// True if it has changed the call.
bool restoreTracedNumber(const Origin& origin, Call& call);

} // namespace compat
} // namespace jit
} // namespace torch
