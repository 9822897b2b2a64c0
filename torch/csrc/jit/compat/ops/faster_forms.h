#pragma once

// A build without oneDNN has only plain kernels for some operators, which other
// operators of its own can beat. Such a form rounds differently, and is no
// finding: the stock library is fit for the model without it.

#include <torch/csrc/jit/compat/ops/call.h>

#include <functional>

namespace torch {
namespace jit {
namespace compat {

// Emits `ordinary`, behind a choice of each @faster function that may win.
Value* emitWithFasterForms(
    const Call& call,
    const std::function<Value*()>& ordinary);

} // namespace compat
} // namespace jit
} // namespace torch
