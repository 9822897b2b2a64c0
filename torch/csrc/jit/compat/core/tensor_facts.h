#pragma once

// What can be known of a tensor before the model runs.

#include <torch/csrc/jit/compat/tables/dtypes.h>

#include <algorithm>
#include <cstdint>

namespace torch {
namespace jit {
namespace compat {

// A bit for each number of c10::ScalarType.
using DtypeSet = uint64_t;

constexpr DtypeSet setOf(int64_t dtype) {
  return DtypeSet{1} << dtype;
}

constexpr DtypeSet kAnyDtype = ~DtypeSet{0};
constexpr DtypeSet kLowDtypes = setOf(kFloat16) | setOf(kBFloat16);
constexpr DtypeSet kWideDtypes = setOf(kFloat32) | setOf(kFloat64);
constexpr DtypeSet kFloatingDtypes = kLowDtypes | kWideDtypes;
// What an operator may give though no argument has it: also integers and bool.
constexpr DtypeSet kOrdinaryDtypes =
    (setOf(kInt64 + 1) - 1) | setOf(kBool) | kWideDtypes;

constexpr bool isWithin(DtypeSet some, DtypeSet all) {
  return (some & ~all) == 0;
}

enum class DeviceKind { Unknown, Cpu, Gpu };

struct TensorFacts {
  static constexpr int kMostDimensions = 64;

  DtypeSet dtypes = kAnyDtype;
  DeviceKind device = DeviceKind::Unknown;
  int least_rank = 0;
  int most_rank = kMostDimensions;

  void setRank(int least, int most) {
    least_rank = std::max(least, 0);
    most_rank = std::max(most < kMostDimensions ? most : +kMostDimensions, 0);
  }

  // What holds for a tensor that is this one or the other.
  TensorFacts orElse(const TensorFacts& other) const {
    return {
        dtypes | other.dtypes,
        device == other.device ? device : DeviceKind::Unknown,
        std::min(least_rank, other.least_rank),
        std::max(most_rank, other.most_rank)};
  }
};

} // namespace compat
} // namespace jit
} // namespace torch
