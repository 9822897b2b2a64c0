#pragma once

#include <string>

namespace torch {
namespace jit {
namespace compat {

// A PyTorch release without its patch level. The fields avoid the names `major`
// and `minor`, which are macros in old glibc.
struct Release {
  int series;
  int number;

  std::string str() const {
    return std::to_string(series) + "." + std::to_string(number);
  }
};

// Later than every release: the upper bound of an archive that gives none.
constexpr Release kFutureRelease = {999, 0};

constexpr bool operator<(Release a, Release b) {
  return a.series != b.series ? a.series < b.series : a.number < b.number;
}

constexpr bool operator<=(Release a, Release b) {
  return !(b < a);
}

constexpr bool operator==(Release a, Release b) {
  return a <= b && b <= a;
}

// Reads "1.13", "1.13.1", "v2.1.0+cu118" or "1.9.0a0". False for anything else.
bool parseRelease(const std::string& text, Release& release);

} // namespace compat
} // namespace jit
} // namespace torch
