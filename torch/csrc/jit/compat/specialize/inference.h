#pragma once

// Specializing for a model whose weights are about to become constants.

#include <torch/csrc/jit/compat/core/load_context.h>

#include <torch/csrc/jit/api/module.h>

namespace torch {
namespace jit {
namespace compat {

// Replaces each method of the module itself by its specialized graph: for the
// weights as they are, with gradients and autocast off, and for any input.
void specializeForInference(const Module& module, bool on_cpu);

// Puts a choice of its faster forms around each call that has some, and tells
// whether there was one.
bool addFasterForms(const std::shared_ptr<Graph>& graph);
bool addFasterForms(const std::shared_ptr<Graph>& graph, LoadContext& context);

} // namespace compat
} // namespace jit
} // namespace torch
