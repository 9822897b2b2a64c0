#pragma once

// A .pt2 in, the records of a TorchScript archive out. docs/pt2.md describes
// what results.

#include <torch/csrc/jit/compat/exported/package.h>

namespace torch {
namespace jit {
namespace compat {
namespace exported {

// A translation has these records too. The first holds the exporter's version,
// the second a line for each fact about the inputs that the model takes, and
// the third is there if any value of the graph is in half or bfloat16.
constexpr char kExporterRecord[] = "libtorch_compat/exported_by";
constexpr char kInputsRecord[] = "libtorch_compat/inputs";
constexpr char kLowPrecisionRecord[] = "libtorch_compat/low_precision";

// `schema_table` is the text of operators/newest_schemas.txt. Weights stay
// where they are in the file. Throws FormatError, LimitError and Unsupported.
std::map<std::string, Bytes> translate(
    const Package& package,
    const char* schema_table);

} // namespace exported
} // namespace compat
} // namespace jit
} // namespace torch
