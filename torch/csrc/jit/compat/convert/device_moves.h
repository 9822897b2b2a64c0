#pragma once

// Code that ran on the CPU may mix devices once its weights are on a GPU.
//
// Before:  n = NumToTensor(x.size(0))
//          y = torch.cat([self.limit, n.unsqueeze(0)])
// After:   y = torch.cat([self.limit, n.unsqueeze(0).to(self.limit.device)])

#include <torch/csrc/jit/compat/convert/device_flow.h>

namespace torch {
namespace jit {
namespace compat {

// Has the calls that make a tensor, and name no device, make it on `gpu`.
void placeFactories(const Module& module, const c10::Device& gpu);

// Moves each argument that may not be where its operator needs it. `locate`
// tells where the module's own tensors will be.
void insertDeviceMoves(
    const Module& module,
    const c10::Device& gpu,
    const DeviceFlow::Locate& locate);

} // namespace compat
} // namespace jit
} // namespace torch
