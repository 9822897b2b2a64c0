#pragma once

// `convert --dtype` and `--device`, for a module that is loaded on the CPU.

#include <torch/csrc/jit/compat/compat.h>
#include <torch/csrc/jit/compat/convert/device_tags.h>

#include <torch/csrc/jit/api/module.h>

namespace torch {
namespace jit {
namespace compat {

// The casts in its code have been changed during the load.
void convertWeights(
    const Module& module,
    const ConvertOptions& options,
    DeviceTags& tags);

// The tensors stay on the CPU, and are saved with the tags of the new device.
void moveToDevice(
    const Module& module,
    const c10::Device& target,
    DeviceTags& tags);

} // namespace compat
} // namespace jit
} // namespace torch
