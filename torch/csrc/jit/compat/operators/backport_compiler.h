#pragma once

// Compiles a backport for the types that it is called with, once in a process,
// and inlines it.

#include <torch/csrc/jit/compat/operators/backport_index.h>
#include <torch/csrc/jit/compat/operators/call.h>

namespace torch {
namespace jit {
namespace compat {

// Calls from one backport to another are operators of this namespace.
constexpr char kHelperNamespace[] = "libtorch_compat::";

struct CompiledBackport {
  std::shared_ptr<Graph> graph; // Null when it does not compile.
  std::string refusal; // Why it cannot run at all, if that is so.
};

// `op` is what OP stands for. Null while this very thing is being compiled, so
// that a backport does not end up calling itself.
const CompiledBackport* compileBackport(
    const Backport& function,
    const std::string& op,
    const std::vector<TypePtr>& types);

// Errors in the inlined code point at the call.
Value* inlineBackport(
    const CompiledBackport& compiled,
    const Call& call,
    const std::vector<Value*>& inputs);

// Inlines a function of backports/ by its name.
Value* emitHelper(
    const std::string& name,
    const Call& call,
    const std::vector<Value*>& inputs);

bool fitsAnnotation(const TypePtr& type, const std::string& annotation);

} // namespace compat
} // namespace jit
} // namespace torch
