#include <torch/csrc/jit/compat/hooks/hooks.h>

#include <torch/csrc/jit/compat/convert/save.h>
#include <torch/csrc/jit/compat/hooks/adapters.h>
#include <torch/csrc/jit/compat/loader/quantized_rewrite.h>
#include <torch/csrc/jit/compat/loader/type_names.h>
#include <torch/csrc/jit/compat/ops/emit.h>
#include <torch/csrc/jit/compat/passes/stock_passes.h>
#include <torch/csrc/jit/compat/specialize/calls.h>
#include <torch/csrc/jit/compat/specialize/freezing.h>

#if _GLIBCXX_USE_CXX11_ABI
#define STRING_REFERENCE \
  "RKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
#else
#define STRING_REFERENCE "RKSs"
#endif
#define IN_JIT "_ZN5torch3jit"
#define IN_READER "_ZN6caffe29serialize19PyTorchStreamReader"
#define IN_TYPE_PARSER "_ZNK5torch3jit16ScriptTypeParser"
#define IMPORT \
  IN_JIT "16import_ir_moduleESt10shared_ptrINS0_15CompilationUnitEE"
#define WITH_EXTRA_FILES "*unordered_map*"

namespace torch {
namespace jit {
namespace compat {
namespace {

struct HookList {
  std::vector<Hook> hooks;

  template <typename Function>
  void add(const char* symbol, Function* ours, Function*& original) {
    hooks.push_back(
        {symbol,
         reinterpret_cast<void*>(ours),
         reinterpret_cast<void**>(&original)});
  }

  template <typename Function>
  void add(const char* symbol, Function* adapter) {
    add(symbol, adapter, originalOf(adapter));
  }
};

void addLoads(HookList& list) {
  list.add(
      IN_JIT "16SubgraphRewriter11runOnModuleE*",
      rewriteModule,
      stock.rewrite_module);
  list.add(
      IN_JIT "4loadESt10*ReadAdapterInterface" WITH_EXTRA_FILES,
      loadAdapter<AdapterPointer>(&load));
  if (runtimeIsIn(kLoadSniffsFiles)) {
    list.add(
        IN_JIT "4loadERSi" WITH_EXTRA_FILES, loadAdapter<std::istream&>(&load));
    list.add(
        IN_JIT "4loadE" STRING_REFERENCE WITH_EXTRA_FILES,
        loadAdapter<const std::string&>(&load));
  }
  if (runtimeIsIn(kImportSniffsFiles)) {
    list.add(
        IMPORT "RSi" WITH_EXTRA_FILES,
        importAdapter<std::istream&>(&import_ir_module));
    list.add(
        IMPORT STRING_REFERENCE WITH_EXTRA_FILES,
        importAdapter<const std::string&>(&import_ir_module));
  }
}

void addReader(HookList& list) {
  list.add("_ZN6caffe29serialize11FileAdapterC1E*", openFile, stock.open_file);
  list.add(IN_READER "4initEv", initReader, stock.init_reader);
  list.add(IN_READER "9hasRecordE*", hasRecord, stock.has_record);
  list.add(IN_READER "D1Ev", destroyReader, stock.destroy_reader);
#if LIBTORCH_READS_WITH_ALLOCATOR
  using Allocator = std::optional<at::Allocator*>;
  list.add(
      IN_READER "9getRecordE" STRING_REFERENCE "St8optionalIPN3c109AllocatorEE",
      adaptGetRecord<Allocator>);
  stock.get_record = getStoredRecord<Allocator>;
#else
  list.add(IN_READER "9getRecordE" STRING_REFERENCE, adaptGetRecord<>);
  stock.get_record = getStoredRecord<>;
#endif
}

void addWriter(HookList& list) {
  list.add(
      "_ZN6caffe29serialize19PyTorchStreamWriter11writeRecordE*",
      writeRecord,
      stock.write_record);
}

void addPickles(HookList& list) {
  list.add(
      IN_JIT "8unpickleEPKcmSt8functionIFN3c1013StrongTypePtr*",
      unpickleAdapter(&unpickle));
#if LIBTORCH_HAS_RECORD_PREFIXES
  using Reading = ReadArchive<const std::string&, const std::string&>;
#else
  using Reading = ReadArchive<>;
#endif
  const decltype(&readArchiveAndTensors) adapter = Reading::adapt;
  list.add(IN_JIT "21readArchiveAndTensorsE*", adapter);
}

void addTypes(HookList& list) {
  if (runtimeLacks(kNoneTypeNameSince)) {
    list.add(
        IN_TYPE_PARSER "17parseBaseTypeName*",
        baseTypeName,
        stock.base_type_name);
  }
  if (runtimeLacks(kUnionsSince)) {
    list.add(
        IN_TYPE_PARSER "15subscriptToTypeE*",
        subscriptType,
        stock.subscript_type);
    list.add("_ZN3c1010checkNoAnyE*", checkNoAny, stock.check_no_any);
  }
#if LIBTORCH_CRASHES_ON_OPTIONAL_UNIONS
  list.add(
      "_ZNK3c109UnionType15subtractTypeSetE*",
      subtractTypes,
      stock.subtract_types);
#endif
}

void addCompiler(HookList& list) {
  list.add(IN_JIT "15emitBuiltinCallE*", emitCall, stock.emit_call);
  list.add(IN_JIT "12NormalizeOpsE*", normalizeOps, stock.normalize);
  list.add(
      IN_JIT "23CreateAutodiffSubgraphsE*",
      createAutodiffSubgraphs,
      stock.create_autodiff_subgraphs);
  list.add(
      IN_JIT "16PeepholeOptimizeERKSt10shared_ptr*",
      optimizePeepholes,
      stock.optimize_peepholes);
}

void addSpecializing(HookList& list) {
  list.add(
      IN_JIT "13GraphFunction3runERSt6vector*",
      runFunction,
      stock.run_function);
  list.hooks.back().is_virtual = true;
  list.add(IN_JIT "6InlineERNS0_5GraphE", inlineCalls, stock.inline_calls);
  list.add("_ZNK5torch3jit6Module5cloneEb", cloneModule, stock.clone_module);
  if (runtimeIsIn(kOptimizesSlowly)) {
    list.add(
        IN_JIT "17EliminateDeadCodeERKSt10shared_ptr*",
        eliminateDeadCode,
        stock.eliminate_dead_code);
  }
}

} // namespace

std::vector<Hook> allHooks() {
  HookList list;
  addLoads(list);
  addReader(list);
  addWriter(list);
  addPickles(list);
  addTypes(list);
  addCompiler(list);
  addSpecializing(list);
  return list.hooks;
}

} // namespace compat
} // namespace jit
} // namespace torch
