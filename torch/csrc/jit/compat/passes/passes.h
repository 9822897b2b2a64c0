#pragma once

// Our passes over the graph of a function, once its calls are emitted. Most
// give it a form that the runtime's optimizer cannot get wrong. That form is
// ordinary TorchScript, so it also protects a converted archive.

#include <torch/csrc/jit/compat/core/load_context.h>

namespace torch {
namespace jit {
namespace compat {

// Runs them in order: on a function of an archive, on a backport, or on a graph
// that specializing has stripped of their branches.
void runPasses(const std::shared_ptr<Graph>& graph, LoadContext& context);

// Each is in the file of its name, and tells whether it has changed the graph.
using GraphPass = bool(const std::shared_ptr<Graph>&, LoadContext&);
GraphPass resolveAutocast;
GraphPass detachInNoGrad;
GraphPass keepBranchesApart;
GraphPass declareSkippedLoops;
GraphPass hideInferredTypes;
GraphPass hideNeutralOperands;
GraphPass writeThroughConjugates;
GraphPass declareEffects;
GraphPass isolateCalls;

// Whether it is an `x.data` that hideInferredTypes has put before a question.
bool hidesInferredType(const Node& node);

} // namespace compat
} // namespace jit
} // namespace torch
