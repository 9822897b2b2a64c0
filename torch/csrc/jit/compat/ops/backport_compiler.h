#pragma once

// Compiles a backport for the types that it is called with, once in a process,
// and puts it into a graph.

#include <torch/csrc/jit/compat/ops/call.h>
#include <torch/csrc/jit/compat/ops/registry.h>

namespace torch {
namespace jit {
namespace compat {

// Calls from one backport to another are operators of this namespace.
constexpr char kHelperNamespace[] = "libtorch_compat::";

// Of the functions that backports and outlined calls are compiled to.
constexpr char kBackportPrefix[] = "__torch__.libtorch_compat";

struct CompiledBackport {
  CompilationUnit unit;
  Function* function = nullptr; // Null when it does not compile.
  bool inlined = false;
  std::string refusal; // Why it cannot run at all, if that is so.
  std::vector<Finding> findings; // In one of the user's.
};

// `op` is what OP stands for. One of the user's has the types that it declares,
// and throws ErrorReport if it does not compile. Null while this very thing is
// being compiled, so that a backport does not end up calling itself.
const CompiledBackport* compileBackport(
    const LoadContext& context,
    const Backport& function,
    const std::string& op,
    const std::vector<TypePtr>& types);

// As its header declares it, with the defaults. Throws ErrorReport.
const FunctionSchema& signatureOf(const Backport& function);

// Inlines it, or calls it. Saving the module then saves the function with it.
Value* emitBackport(
    const CompiledBackport& compiled,
    const Call& call,
    const std::vector<Value*>& inputs);

// A call of a function that outlives the graph.
Value* emitFunctionCall(
    Function& function,
    const Call& call,
    const std::vector<Value*>& inputs);

// Emits a function of backports/ by its name.
Value* emitHelper(
    const std::string& name,
    const Call& call,
    const std::vector<Value*>& inputs);

// Never inlines it, which spares the load the copying of a path seldom taken.
Value* callHelper(
    const std::string& name,
    const Call& call,
    const std::vector<Value*>& inputs);

// If a backport calls OP, puts the operator's name in its place and returns
// that backport. Otherwise null.
const Backport* resolveOp(Call& call);

bool fitsAnnotation(const TypePtr& type, const std::string& annotation);

} // namespace compat
} // namespace jit
} // namespace torch
