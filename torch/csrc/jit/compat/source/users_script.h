#pragma once

// The user's file of backports is written as Python would script it. This
// respells it for TorchScript's own parser, and keeps each line's number.

#include <string>

namespace torch {
namespace jit {
namespace compat {

// `torch.ops.space.name` becomes this, followed by `space.name`.
constexpr char kOpsPrefix[] = "ops__";

// Throws LimitError for nesting that is too deep.
std::string respellUsersScript(std::string text);

} // namespace compat
} // namespace jit
} // namespace torch
