#pragma once

// `convert --dtype`, for the casts and the numbers in an archive's code. They
// have to be changed as they are emitted, because later they look like those of
// a backport.
//
// A float32 model that becomes half keeps its casts to float32. A trace or a
// .pt2 holds `x.float()` and the cast back, `y.to(x.dtype)`, as the same call,
// so both stay. Where float32 then meets half, a product or a convolution runs
// in half, a write takes the dtype of its target, and the rest runs in float32.

#include <torch/csrc/jit/compat/ops/call.h>

namespace torch {
namespace jit {
namespace compat {

// The helper that stands where a decomposed .pt2 has dropped a cast.
constexpr char kRestoredCast[] = "restored_cast";

// True if it has changed the call.
bool replaceDtypes(Call& call);

// The dtype to use in place of one that is known only when the model runs.
Value* emitReplacedDtype(const Call& site, Value* dtype);

} // namespace compat
} // namespace jit
} // namespace torch
