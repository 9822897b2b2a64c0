#pragma once

#include <stdexcept>

namespace torch {
namespace jit {
namespace compat {

// The bytes are not what their format demands.
struct FormatError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The input may be well formed, but is beyond a limit that the message names.
struct LimitError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

} // namespace compat
} // namespace jit
} // namespace torch
