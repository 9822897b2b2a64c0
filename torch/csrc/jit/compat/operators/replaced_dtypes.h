#pragma once

// Carries out the thread's DtypeReplacement on an archive's calls. It has to
// happen as they are emitted: later, the model's casts look like a backport's.

#include <torch/csrc/jit/compat/operators/call.h>

namespace torch {
namespace jit {
namespace compat {

// True if it has changed the call.
bool replaceDtypes(const Origin& origin, Call& call);

// The dtype to use in place of one that is known only when the model runs.
Value* emitReplacedDtype(const Call& site, Value* dtype);

} // namespace compat
} // namespace jit
} // namespace torch
