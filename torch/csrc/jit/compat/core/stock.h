#pragma once

// The runtime's own definitions of the functions that hooks/ takes over.

#include <torch/csrc/jit/compat/core/runtime.h>

#include <caffe2/serialize/file_adapter.h>
#include <torch/csrc/jit/api/function_impl.h>
#include <torch/csrc/jit/api/module.h>
#include <torch/csrc/jit/frontend/schema_matching.h>
#include <torch/csrc/jit/frontend/script_type_parser.h>
#include <torch/csrc/jit/passes/create_autodiff_subgraphs.h>
#include <torch/csrc/jit/passes/dead_code_elimination.h>
#include <torch/csrc/jit/passes/inliner.h>
#include <torch/csrc/jit/passes/normalize_ops.h>
#include <torch/csrc/jit/passes/peephole.h>

namespace torch {
namespace jit {
namespace compat {

using Record = std::tuple<at::DataPtr, size_t>;
using Writer = caffe2::serialize::PyTorchStreamWriter;
using PeepholeResult = decltype(PeepholeOptimize(std::shared_ptr<Graph>()));

// A member function is given as a function that takes the object first, which
// is the same thing in the Itanium C++ ABI.
struct StockFunctions {
  void (*open_file)(caffe2::serialize::FileAdapter*, const std::string&);
  void (*init_reader)(Reader*);
  bool (*has_record)(Reader*, const std::string&);
  Record (*get_record)(Reader*, const std::string&);
  void (*destroy_reader)(Reader*);
  void (*write_record)(Writer*, const std::string&, const void*, size_t, bool);
  Module (*rewrite_module)(SubgraphRewriter*, const Module&);

  c10::optional<std::string> (
      *base_type_name)(const ScriptTypeParser*, const Expr&);
  TypePtr (*subscript_type)(
      const ScriptTypeParser*,
      const std::string&,
      const Subscript&);
  void (*check_no_any)(
      const c10::Type&,
      const char*,
      const std::string&,
      const TypePtr&);
#if LIBTORCH_CRASHES_ON_OPTIONAL_UNIONS
  c10::optional<TypePtr> (
      *subtract_types)(const c10::UnionType*, std::vector<TypePtr>&);
#endif

  decltype(&emitBuiltinCall) emit_call;

  decltype(&NormalizeOps) normalize;
  decltype(&CreateAutodiffSubgraphs) create_autodiff_subgraphs;
  PeepholeResult (*optimize_peepholes)(const std::shared_ptr<Graph>&, bool);
  void (*run_function)(GraphFunction*, Stack&);
  Module (*clone_module)(const Module*, bool);
  decltype(&Inline) inline_calls;
  void (
      *eliminate_dead_code)(const std::shared_ptr<Graph>&, DCESideEffectPolicy);
};

extern StockFunctions stock;

} // namespace compat
} // namespace jit
} // namespace torch
