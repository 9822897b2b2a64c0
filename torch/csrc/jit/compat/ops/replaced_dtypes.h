#pragma once

// `convert --dtype`, for the casts in an archive's code. They have to be
// changed as they are emitted, because later they look like those of a
// backport.

#include <torch/csrc/jit/compat/ops/call.h>

namespace torch {
namespace jit {
namespace compat {

// True if it has changed the call.
bool replaceDtypes(Call& call);

// The dtype to use in place of one that is known only when the model runs.
Value* emitReplacedDtype(const Call& site, Value* dtype);

} // namespace compat
} // namespace jit
} // namespace torch
