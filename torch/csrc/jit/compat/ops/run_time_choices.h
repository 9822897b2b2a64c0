#pragma once

// The plans that depend on what a call gets when the model runs.

#include <torch/csrc/jit/compat/ops/plans.h>

namespace torch {
namespace jit {
namespace compat {

// Takes the result from `value`, and its gradient from the function.
MaybePlan planGradient(
    const BackportUse& use,
    const Call& call,
    const Plan& value);

// Takes `differentiated` for a call that autograd follows, and else `plain`.
MaybePlan planIfDifferentiated(const Plan& differentiated, const Plan& plain);

// Calls a function that takes, by name, any of the operator's arguments.
Value* emitCondition(
    const std::string& name,
    const Binding& binding,
    const Call& call);

// Whether the constants among the call's arguments make one of the use's
// conditions false.
bool isRuledOutByConstants(const BackportUse& use, const Call& call);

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
