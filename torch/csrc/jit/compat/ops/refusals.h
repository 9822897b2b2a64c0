#pragma once

// What becomes of a call that neither the runtime nor a backport takes.

#include <torch/csrc/jit/compat/ops/plans.h>

namespace torch {
namespace jit {
namespace compat {

// Whether nothing can supply any call of it, and no schema tells its result.
bool isUnknownOperator(const std::string& op, const LoadContext& context);

// Raises when the call is reached. But an overload that no exporter is known to
// have, of an operator that the runtime has, stops the load: then the plan has
// no `emit`.
Plan planRefusal(const Call& call);

} // namespace compat
} // namespace jit
} // namespace torch
