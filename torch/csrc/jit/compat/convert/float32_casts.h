#pragma once

// What is left to do after the load for the casts to float32 that a model keeps
// when it becomes half. ops/replaced_dtypes.h has the rules.

#include <torch/csrc/jit/api/module.h>

#include <set>

namespace torch {
namespace jit {
namespace compat {

// Has the code after each cast that a decomposed .pt2 had dropped use its
// result. Throws if a cast that now copies would lose a write.
void finishFloat32Casts(const Module& module);

// Of the buffers and constants that the code only ever casts to float32, such
// as the frequencies of a rotary embedding. Rounding them would defeat the
// cast.
std::set<const void*> storagesUsedInFloat32(const Module& module);

} // namespace compat
} // namespace jit
} // namespace torch
