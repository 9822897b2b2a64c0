#pragma once

// Tells the type of a call's result from what the code does with it.

#include <torch/csrc/jit/compat/source/statements.h>

namespace torch {
namespace jit {
namespace compat {

// An annotation for the expression from token `first` to `last`. `returned` is
// that of the function in which it stands. "Tensor" where nothing tells.
std::string typeByUse(
    const Statement& statement,
    size_t first,
    size_t last,
    const std::string& returned);

} // namespace compat
} // namespace jit
} // namespace torch
