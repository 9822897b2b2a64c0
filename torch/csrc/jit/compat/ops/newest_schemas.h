#pragma once

#include <ATen/core/function_schema.h>

#include <string>
#include <vector>

namespace torch {
namespace jit {
namespace compat {

// The overloads that exporters have of an operator such as "aten::pad", less
// those with a type that this runtime does not know.
const std::vector<c10::FunctionSchema>& newestSchemas(const std::string& op);

} // namespace compat
} // namespace jit
} // namespace torch
