#pragma once

#include <torch/csrc/jit/compat/compat.h>

#include <string>

namespace torch {
namespace jit {
namespace compat {

// The releases from `first` on that come before `end`.
struct ReleaseRange {
  Release first;
  Release end;

  constexpr bool contains(Release release) const {
    return first <= release && release < end;
  }
};

// Reads "1.13", "1.13.1", "v2.1.0+cu118" or "1.9.0a0". False for anything else.
bool parseRelease(const std::string& text, Release& release);

} // namespace compat
} // namespace jit
} // namespace torch
