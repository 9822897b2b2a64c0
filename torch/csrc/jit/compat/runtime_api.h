#pragma once

// The differences between the C++ APIs of LibTorch's releases, and the private
// members that we reach.

#include <torch/csrc/jit/compat/build_config.h>
#include <torch/csrc/jit/compat/features.h>
#include <torch/csrc/jit/compat/format/byte_source.h>
#include <torch/csrc/jit/compat/origin.h>

#include <caffe2/serialize/inline_container.h>
#include <torch/csrc/jit/api/compilation_unit.h>
#include <torch/csrc/jit/ir/ir.h>

#define LIBTORCH_HAS_PROPERTIES LIBTORCH_SINCE(1, 7)
#define LIBTORCH_SHARES_ADAPTERS LIBTORCH_SINCE(1, 8)
#define LIBTORCH_HAS_RECORD_PREFIXES LIBTORCH_SINCE(1, 9)
#define LIBTORCH_CRASHES_ON_OPTIONAL_UNIONS \
  (LIBTORCH_SINCE(1, 10) && !LIBTORCH_SINCE(1, 11))
#define LIBTORCH_HAS_GRAPH_FUNCTIONS LIBTORCH_SINCE(1, 11)
#define LIBTORCH_HAS_SOURCE_CORDS LIBTORCH_SINCE(1, 12)
#define LIBTORCH_READS_WITH_ALLOCATOR LIBTORCH_SINCE(2, 8)

namespace torch {
namespace jit {
namespace compat {

constexpr Release kRuntime = {LIBTORCH_SERIES, LIBTORCH_NUMBER};

// These take the facts of features.h.
constexpr bool runtimeLacks(Release since) {
  return kRuntime < since;
}
constexpr bool runtimeIsIn(ReleaseRange range) {
  return range.contains(kRuntime);
}

inline bool isForLaterReleases() {
  const Inspection* inspection = Inspection::current();
  return inspection != nullptr && inspection->for_later_releases;
}

// Whether the code that is being compiled may meet a release of that range.
inline bool mayRunIn(ReleaseRange range) {
  return runtimeIsIn(range) || (kRuntime < range.first && isForLaterReleases());
}

constexpr uint64_t kNewestKnownFormat = 10;
constexpr uint64_t kRuntimeFormat =
    caffe2::serialize::kMaxSupportedFileFormatVersion;

using Reader = caffe2::serialize::PyTorchStreamReader;

#if LIBTORCH_HAS_GRAPH_FUNCTIONS
using ResolvedFunction = GraphFunction;
#else
using ResolvedFunction = Function;
#endif

#if LIBTORCH_SHARES_ADAPTERS
using AdapterPointer = std::shared_ptr<caffe2::serialize::ReadAdapterInterface>;
#else
using AdapterPointer = std::unique_ptr<caffe2::serialize::ReadAdapterInterface>;
#endif

// Valid while the adapter or reader lives.
ByteSource bytesOf(const caffe2::serialize::ReadAdapterInterface& adapter);
ByteSource bytesOf(Reader& reader);

AdapterPointer& adapterIn(Reader& reader);

// The reader takes the folder of the zip's first entry as the root.
void setRoot(Reader& reader, const std::string& root);

std::shared_ptr<Graph> graphOf(Function& function);

// Null unless the node calls a function that the executor would inline.
Function* calleeOf(const Node& node);

// Compiles the one function in `text`, whose first line has the given number.
Function& compileFunction(
    CompilationUnit& unit,
    const c10::QualifiedName& prefix,
    const std::string& text,
    const std::string& file,
    size_t line,
    const ResolverPtr& resolver);

// Null for code that is neither an archive being loaded nor a backport.
std::shared_ptr<Origin> originOf(const SourceRange& range);

// Whether it is in a backport, or in an archive that may be from a later
// release. Unlike originOf, this can be asked after the load.
bool mayBeNewerCode(const SourceRange& range);

// Whether it is in an archive that is known to be from a later release.
bool isNewerCode(const SourceRange& range);

// Such as "net.py:40", in the Python that was exported. Empty if unknown.
std::string exporterPlace(const SourceRange& range);

// Adds a finding, with its places.
void note(
    Origin& origin,
    Finding::Action action,
    std::string subject,
    std::string detail,
    const SourceRange& range);

} // namespace compat
} // namespace jit
} // namespace torch
