#pragma once

// The ways to emit a call that the runtime would refuse or get wrong. Each
// function here gives a plan, or nothing. Only a plan's `emit` changes the
// graph.

#include <torch/csrc/jit/compat/ops/call.h>
#include <torch/csrc/jit/compat/ops/registry.h>

#include <functional>

namespace torch {
namespace jit {
namespace compat {

struct Plan {
  // What the user is told if the plan is carried out.
  Finding::Kind kind;
  std::string detail;

  std::function<Value*(const Call&)> emit;
};

constexpr char kSupplied[] =
    "This runtime lacks it, or this form of it. The drop-in supplies it.";

using MaybePlan = c10::optional<Plan>;
using Planner = std::function<MaybePlan(const Call&)>;

// An argument that the plan cannot pass on has to be at its default. Where only
// the running model can tell, the plan checks it then, if allowed to.
enum class RunTimeChecks { Forbidden, Allowed };

// To the first overload of the exporters' whose arguments the function takes.
c10::optional<Binding> bindToBackport(
    const Backport& function,
    const Call& call,
    RunTimeChecks checks);

// Puts the function in the call's place.
MaybePlan planBackport(
    const BackportUse& use,
    const Call& call,
    RunTimeChecks checks);

// A function of the user's file, for a call that the runtime does not take.
MaybePlan planUsersBackport(const Call& call);

// Calls an overload that the runtime has, without the arguments that it lacks.
MaybePlan planOlderOverload(const Call& call, RunTimeChecks checks);

// Derives an alias, `op_`, `op(out=)` or `op_copy` from a plan for `op`.
MaybePlan planVariant(const Call& call, const Planner& plan_base);

// Raises, and gives the code after it a value of the right type to compile
// with.
Plan planRaise(
    Finding::Kind kind,
    const std::string& why,
    const TypePtr& result);

} // namespace compat
} // namespace jit
} // namespace torch
