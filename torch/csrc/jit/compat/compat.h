#pragma once

// What the drop-in offers to programs that want to know what it does. Loading
// a model needs none of this.

#include <torch/csrc/jit/compat/format/release.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#define LIBTORCH_COMPAT_API __attribute__((visibility("default")))

namespace torch {
namespace jit {
namespace compat {

// False when switched off, or beside a LibTorch that it was not built for.
LIBTORCH_COMPAT_API bool isActive();

// One thing in an archive that the stock runtime cannot take as it is.
struct Finding {
  enum class Action {
    Backported,
    ChangedMeaning, // The exporter's meaning replaces the runtime's.
    AmbiguousMeaning, // The exporter is unknown: the runtime's meaning stays.
    RaisesIfReached,
    NeedsLibrary,
    Refused, // The archive cannot be loaded.
  };

  Action action;
  std::string subject; // "aten::pad", "NoneType", "format version 10"
  std::string detail; // One sentence on what is done about it.
  std::string archive_place; // "code/__torch__/net.py:12", or empty
  std::string source_place; // "net.py:40" in the exporter's Python, or empty
};

// The subject of the finding for a tensor that the runtime cannot save again.
constexpr char kSparseTensorSubject[] = "sparse tensor";

// Likewise for a model whose weights PyTorch has left out of the archive.
constexpr char kOptimizedSubject[] = "saved after optimize_for_inference";

// How the detail of a finding starts if the stock runtime takes the code, and
// goes wrong only in rare cases.
constexpr char kPrecaution[] = "A precaution: ";

// With Inspection::for_later_releases, how it starts for an operator whose
// meaning in the archive is one that a later release gave up.
constexpr char kChangesLater[] = "Its result for some arguments changes in ";

// What is known about an archive once its load has ended, well or badly.
struct Report {
  uint64_t format_version = 0;
  Release oldest_exporter = {1, 0};
  Release newest_exporter = kFutureRelease;
  std::vector<std::string> evidence; // Why the exporter is bounded so.
  std::vector<Finding> findings; // One for each subject and place.
};

// While an Inspection lives, the archives that its thread loads report to it
// instead of warning. They are also refused if a record does not match its
// checksum, which takes one more reading of the whole file.
class LIBTORCH_COMPAT_API Inspection {
 public:
  Inspection();
  ~Inspection();
  Inspection(const Inspection&) = delete;
  Inspection& operator=(const Inspection&) = delete;

  static Inspection* current();

  // Compile on past a refusal where possible, in order to find them all. The
  // module that results must not be run or saved.
  bool keep_going = false;

  // The module is to be saved. So also keep it from the faults that came with
  // releases after this runtime.
  bool for_later_releases = false;

  // The module gets the faster forms for builds without oneDNN only if this is
  // set, whatever this build has: once saved, it may run on another.
  bool faster_forms = false;

  // Called for each record read, with the memory that the runtime will use.
  std::function<void(const std::string& name, const void* data, size_t size)>
      on_record;

  Report report;

 private:
  Inspection* outer_;
};

// While one lives, code in the archives that its thread loads gets `to` where
// it names one of `from`. Both are numbers of c10::ScalarType. The archives'
// tensors are the caller's to convert.
class LIBTORCH_COMPAT_API DtypeReplacement {
 public:
  DtypeReplacement();
  ~DtypeReplacement();
  DtypeReplacement(const DtypeReplacement&) = delete;
  DtypeReplacement& operator=(const DtypeReplacement&) = delete;

  static const DtypeReplacement* current();

  std::vector<int64_t> from;
  int64_t to = 0;
  // Whether the model is to run on the CPU, where it needs help with half.
  bool on_cpu = true;

 private:
  const DtypeReplacement* outer_;
};

} // namespace compat
} // namespace jit
} // namespace torch
