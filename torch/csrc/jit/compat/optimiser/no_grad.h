#pragma once

#include <torch/csrc/jit/compat/runtime_api.h>

namespace torch {
namespace jit {
namespace compat {

// TorchScript on 1.6 cannot switch autograd off. This replaces each
// `with torch.no_grad()` by detaching what its operators take and give.
void detachInNoGradBlocks(Block& block);

} // namespace compat
} // namespace jit
} // namespace torch
