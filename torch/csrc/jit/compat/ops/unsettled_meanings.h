#pragma once

// An operator may have changed its meaning within the range of releases that
// can have written an archive. Either choice could then be a silent wrong
// number, so a call for which the two meanings differ raises.

#include <torch/csrc/jit/compat/ops/plans.h>

namespace torch {
namespace jit {
namespace compat {

// Emits those checks, which go before the call. `plan_runtime` gives the
// runtime's own meaning.
void checkUnsettledMeanings(const Call& call, const Planner& plan_runtime);

} // namespace compat
} // namespace jit
} // namespace torch
