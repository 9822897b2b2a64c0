#pragma once

// At the end of each load, the runtime looks for the quantized convolutions of
// PyTorch 1.5. It parses its patterns anew for each submodule, which is a
// quarter of the load. No such pattern can match a module without quantized
// operators.

#include <torch/csrc/jit/compat/core/stock.h>

namespace torch {
namespace jit {
namespace compat {

Module rewriteModule(SubgraphRewriter* rewriter, const Module& module);

} // namespace compat
} // namespace jit
} // namespace torch
