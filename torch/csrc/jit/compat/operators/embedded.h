#pragma once

// Text that the build embeds (cmake/EmbedText.cmake).

#include <vector>

namespace torch {
namespace jit {
namespace compat {

struct EmbeddedFile {
  const char* name;
  const char* text;
};

// backports/*.script
std::vector<EmbeddedFile> backportFiles();

// operators/newest_schemas.txt
const char* newestSchemaText();

} // namespace compat
} // namespace jit
} // namespace torch
