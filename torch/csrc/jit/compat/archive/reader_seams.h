#pragma once

#include <torch/csrc/jit/compat/archive/archive.h>
#include <torch/csrc/jit/compat/runtime_api.h>

namespace torch {
namespace jit {
namespace compat {

// Null unless the reader has a TorchScript archive open.
std::shared_ptr<Archive> archiveOf(const Reader* reader);

} // namespace compat
} // namespace jit
} // namespace torch
