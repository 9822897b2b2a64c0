#pragma once

// `convert --optimize`. docs/optimizing.md has the measurements behind it.

#include <torch/csrc/jit/compat/compat.h>

#include <torch/csrc/jit/api/module.h>

namespace torch {
namespace jit {
namespace compat {

// A frozen copy of a module that is to run on the CPU. The original's methods
// are of no use afterwards. Throws if the module does more than infer.
Module optimizedForInference(
    Module module,
    const ConvertOptions& options,
    Optimization& done);

} // namespace compat
} // namespace jit
} // namespace torch
