#pragma once

#include <torch/csrc/jit/compat/archive/archive.h>
#include <torch/csrc/jit/compat/runtime_api.h>

namespace torch {
namespace jit {
namespace compat {

// Null unless the reader has a TorchScript archive open.
std::shared_ptr<Archive> archiveOf(const Reader* reader);

// Throws c10::Error as stock does, and keeps stock's words for those who search
// for them.
[[noreturn]] void throwIdentity(
    const Identity& identity,
    const c10::Error* stock = nullptr);

} // namespace compat
} // namespace jit
} // namespace torch
