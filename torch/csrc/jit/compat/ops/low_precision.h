#pragma once

// Half and bfloat16. Old CPU kernels lack these dtypes or sum in them, and a
// backport would round after each of its steps. Such calls are computed in
// float32 and rounded once.

#include <torch/csrc/jit/compat/ops/call.h>

#include <functional>

namespace torch {
namespace jit {
namespace compat {

// Has `emit` emit the call, between the casts that it needs. Null if it needs
// none, and then nothing has been emitted.
Value* emitInFloat32(
    const Call& call,
    const std::function<Value*(const Call&)>& emit);

} // namespace compat
} // namespace jit
} // namespace torch
