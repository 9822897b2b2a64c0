#pragma once

// An archive does not record its exporter, but details of its format bound it.

#include <torch/csrc/jit/compat/core/load_context.h>
#include <torch/csrc/jit/compat/format/file_kind.h>

#include <functional>
#include <string>

namespace torch {
namespace jit {
namespace compat {

// convert() adds this record, which holds the runtime's version.
constexpr char kSavedByRecord[] = "libtorch_compat/saved_by";
// It adds this one from version 3 of its format on, and writes the version
// there.
constexpr char kFormatRecord[] = "libtorch_compat/format";

using ReadRecord = std::function<std::string(const std::string& name)>;

// Sets the report's bounds and evidence, given its format version. A release
// that the user has stated settles them, unless the archive rules it out.
void boundExporter(
    const Identity& archive,
    const ReadRecord& read,
    LoadContext& context);

} // namespace compat
} // namespace jit
} // namespace torch
