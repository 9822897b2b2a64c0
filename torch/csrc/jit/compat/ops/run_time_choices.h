#pragma once

// The plans that depend on what a call gets when the model runs.

#include <torch/csrc/jit/compat/ops/plans.h>

namespace torch {
namespace jit {
namespace compat {

// For a changed meaning that the archive cannot settle. It goes before the
// call, and warns if the meanings differ for the arguments that the call gets.
MaybePlan planWarning(
    const BackportUse& use,
    const Call& call,
    const Plan& older,
    bool newer_wins);

// Takes the result from `value`, and its gradient from the function.
MaybePlan planGradient(
    const BackportUse& use,
    const Call& call,
    const Plan& value);

// Calls a function that takes, by name, any of the operator's arguments. An
// optional one that the call leaves out is None, because defaults change too.
Value* emitCondition(
    const std::string& name,
    const Binding& binding,
    const Call& call);

// Emits `first() if condition else second()`, where both give tensors.
Value* emitChoice(
    const Call& call,
    Value* condition,
    const std::function<std::vector<Value*>()>& first,
    const std::function<std::vector<Value*>()>& second);

// Whether one of the arguments that are tensors requires a gradient.
Value* emitRequiresGrad(const Call& call);

} // namespace compat
} // namespace jit
} // namespace torch
