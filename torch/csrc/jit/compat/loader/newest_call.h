#pragma once

// Archives from 2.1 on differ only in the operators and arguments that they
// use. tables/first_releases.txt tells which release brought each of those.

#include <torch/csrc/jit/compat/support/release.h>

#include <string>

namespace torch {
namespace jit {
namespace compat {

struct NewestCall {
  Release since = {0, 0};
  std::string description; // Such as "aten::stft with 11 arguments".
};

// Replaces `newest` if the code has a call that came later. Throws LimitError.
void findNewestCall(const std::string& code, NewestCall& newest);

} // namespace compat
} // namespace jit
} // namespace torch
