#pragma once

// In a `with torch.autocast(...)` region, and in all that it calls, the
// exporter's optimizer puts casts before some operators. By the time that a
// pass of ours could do so, those operators have become backports. So their
// inputs get a mark as they are emitted, and passes/resolve_autocast.cpp turns
// each mark into a cast or drops it.

#include <torch/csrc/jit/compat/ops/call.h>

namespace torch {
namespace jit {
namespace compat {

// The kind of a mark. It passes on its one input, and its attribute `name` is a
// function of backports/autocast.script.
constexpr char kAutocastMark[] = "libtorch_compat_mark::autocast";

// A runtime that has autocast keeps it for archives that may be its own, unless
// they ask whether it is on: its optimizer crashes on that.
bool takesOverAutocast(const LoadContext& context);

// True if it has changed the call.
bool markForAutocast(Call& call);

// The same for the result of a call that asks whether autocast is on.
Value* markAnswerForAutocast(const Call& call, Value* answer);

} // namespace compat
} // namespace jit
} // namespace torch
