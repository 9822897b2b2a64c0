#pragma once

// An archive does not record its exporter, but details of its format bound it.

#include <torch/csrc/jit/compat/compat.h>
#include <torch/csrc/jit/compat/format/file_kind.h>

#include <functional>
#include <string>

namespace torch {
namespace jit {
namespace compat {

// `torch-compat convert` adds this record, which holds the runtime's version.
constexpr char kSavedByRecord[] = "libtorch_compat/saved_by";

using ReadRecord = std::function<std::string(const std::string& name)>;

// Sets the report's bounds and evidence, given its format version.
void boundExporter(
    const Identity& archive,
    const ReadRecord& read,
    Report& report);

// Narrows the bounds to the release that the user stated. A process may load
// several models, so an archive that rules the release out keeps its bounds.
bool applyStatedExporter(Release stated, Report& report);

} // namespace compat
} // namespace jit
} // namespace torch
