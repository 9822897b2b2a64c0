#pragma once

// `with torch.autocast(...)`. The exporter's optimiser puts casts before some
// operators in such a region, and in all that the region calls. By the time
// that ours could, those operators have become backports. So their inputs are
// marked as they are emitted, and the marks become casts or vanish once their
// function is whole.

#include <torch/csrc/jit/compat/operators/call.h>

namespace torch {
namespace jit {
namespace compat {

// True if it has changed the call.
bool markForAutocast(const Origin& origin, Call& call);

// The same for the result of a call that asks whether autocast is on.
Value* markAnswerForAutocast(
    const Origin& origin,
    const Call& call,
    Value* answer);

// For each function of an archive, callees first. Leaves no mark and no region.
void resolveAutocast(const std::shared_ptr<Graph>& graph, Origin& origin);

} // namespace compat
} // namespace jit
} // namespace torch
