#pragma once

// All that is known of one load: its options, the bounds of the exporter, and
// the findings.
//
// The runtime compiles more than archives. Optimizer passes, builtins and the
// user's own scripts reach the same hooks, on any thread. So each text that we
// hand it ends in a comment that names its LoadContext, and a hook finds that
// comment through the SourceRange of the call. Code without one, or whose load
// has ended, gets the stock operators. The comment also gives the oldest and
// the newest release that may have written the code, which the hooks of the
// optimizer ask for when the model runs.

#include <torch/csrc/jit/compat/compat.h>
#include <torch/csrc/jit/compat/core/runtime.h>
#include <torch/csrc/jit/compat/core/tensor_facts.h>
#include <torch/csrc/jit/compat/source/traits.h>

#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace torch {
namespace jit {
namespace compat {

class Registry;

// What the caller of the load has asked for.
struct LoadOptions {
  // `convert --dtype`. Both are numbers of c10::ScalarType.
  struct DtypeChange {
    std::vector<int64_t> from;
    int64_t to;
    bool on_cpu; // Where the model is to run. The CPU needs help with half.
  };

  bool is_inspected = false;
  bool keep_going = false;
  // The module is to be saved, so it also needs the fixes for faults that came
  // with the releases after this runtime.
  bool for_later_releases = false;
  c10::optional<DtypeChange> dtype_change;
  c10::optional<Release> stated_exporter;
};

// What the passes may rely on in a graph that has been specialized.
struct SpecializedGraph {
  std::unordered_map<const Value*, TensorFacts> tensors;
  bool may_get_symbolic_derivatives = true;
  bool is_frozen = false;
};

// A function that holds what one call becomes. See ops/outline.h.
struct OutlinedCall {
  Function* function = nullptr; // Null if that is too little for a function.
  std::vector<Finding> findings;
};

class LoadContext {
 public:
  using Passes = void (*)(const std::shared_ptr<Graph>&, LoadContext&);

  // Takes its options from the thread's Inspection and from the environment.
  static std::shared_ptr<LoadContext> forArchive(Passes backport_passes);
  // For compiling a backport. The result is cached for other loads, so it
  // depends on no other option.
  static std::shared_ptr<LoadContext> forBackport(
      bool for_later_releases,
      Passes backport_passes);
  // For compiling one of the user's, which is taken for code of the newest
  // release. It is cached too.
  static std::shared_ptr<LoadContext> forUsersBackport(
      const LoadContext& caller);

  // Null unless the code is that of an archive or a backport being compiled.
  static std::shared_ptr<LoadContext> of(const SourceRange& range);

  ~LoadContext();
  LoadContext(const LoadContext&) = delete;
  LoadContext& operator=(const LoadContext&) = delete;

  // The comment by which `of` finds this context. It has to end the text.
  std::string tag() const;

  bool isBackport() const {
    return is_backport_;
  }
  // Whether the exporter may be, or surely is, a later release than the
  // runtime. A backport may be.
  bool mayBeNewer() const {
    return kRuntime < report.newest_exporter;
  }
  bool isNewer() const {
    return kRuntime < report.oldest_exporter;
  }
  // Whether the code that is being compiled may meet a release of that range.
  bool mayRunIn(ReleaseRange range) const {
    return runtimeIsIn(range) ||
        (options.for_later_releases && kRuntime < range.first);
  }

  // A finding's places cost time to work out, and mostly nobody reads them.
  bool wantsPlaces() const;
  void note(
      Finding::Kind kind,
      std::string subject,
      std::string detail,
      const SourceRange& range);
  void note(
      Finding::Kind kind,
      std::string subject,
      std::string detail,
      std::string archive_place = "",
      std::string source_place = "");

  void recordWasRead(const std::string& name, const void* data, size_t size);

  // Ends the load. An Inspection gets the report. Without one, this returns
  // what the user has to be warned of, if anything.
  std::string finish();

  const LoadOptions options;
  // For a backport that is not inlined. The operators compile it, but lie above
  // the passes and so cannot name them.
  const Passes backport_passes;
  Report report;

  // Whether it was a .pt2. Its exporter ran that without TorchScript's
  // optimizer, so to the optimizer's hooks it is newer than any runtime.
  bool is_pt2 = false;
  // The version of its format if `convert` wrote it, or else 0. From 2 on it
  // has its upgraders, and from 3 on it keeps its meanings on later releases.
  int converted_format = 0;

  // Null unless LIBTORCH_COMPAT_BACKPORTS names a file.
  const Registry* users_backports = nullptr;
  // By operator that nothing supplies: an annotation, guessed from its use.
  std::map<std::string, std::string> result_types;

  // Of the whole archive. For a backport, of the calls compiled so far.
  CodeTraits traits;

  // Whether the archive holds tensors in half or bfloat16, or casts to them.
  bool has_low_precision = false;
  // Whether it has `with torch.autocast`, and then each function's graph as it
  // was before the pass resolve_autocast.
  bool has_autocast = false;
  std::map<std::shared_ptr<Graph>, std::shared_ptr<Graph>> marked_graphs;

  // By operator, types and constants. While one is emitted, `note` adds to it.
  std::unordered_map<std::string, OutlinedCall> outlined_calls;
  OutlinedCall* outlining = nullptr;

  c10::optional<SpecializedGraph> specialized;
  TensorFacts factsOf(const Value* tensor) const;

 private:
  static std::shared_ptr<LoadContext> create(
      bool is_backport,
      LoadOptions options,
      Passes backport_passes);
  LoadContext(bool is_backport, LoadOptions options, Passes backport_passes);

  // Null if there is none, or if it has ended.
  Inspection* inspection() const;

  const bool is_backport_;
  uint64_t id_ = 0;
  std::set<std::string> noted_;
};

// What the LoadContext knew, for code whose load has ended.
bool mayBeNewerCode(const SourceRange& range);
Release oldestExporterOf(const SourceRange& range);
bool takesFasterForms(const SourceRange& range);

} // namespace compat
} // namespace jit
} // namespace torch
