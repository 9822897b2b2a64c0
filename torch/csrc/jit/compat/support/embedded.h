#pragma once

#include <vector>

namespace torch {
namespace jit {
namespace compat {

// A text file that the build puts into the library (cmake/EmbedText.cmake).
struct EmbeddedFile {
  const char* name; // Such as "backports/padding.script".
  const char* text;
};

// In the order of their names.
using EmbeddedFiles = std::vector<EmbeddedFile>;

} // namespace compat
} // namespace jit
} // namespace torch
