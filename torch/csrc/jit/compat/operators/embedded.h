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

// archive/first_releases.txt
const char* firstReleaseText();

} // namespace compat
} // namespace jit
} // namespace torch
