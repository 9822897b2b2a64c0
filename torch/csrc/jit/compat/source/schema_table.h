#pragma once

#include <cstring>
#include <string>
#include <vector>

namespace torch {
namespace jit {
namespace compat {

// The lines of operators/newest_schemas.txt for an operator such as
// "aten::add", without their line ends.
inline std::vector<std::string> schemaLines(
    const char* table,
    const std::string& op) {
  std::vector<std::string> lines;
  const std::string start = "\n" + op;
  for (const char* line = std::strstr(table, start.c_str()); line != nullptr;
       line = std::strstr(line + 1, start.c_str())) {
    if (line[start.size()] == '(' || line[start.size()] == '.') {
      lines.emplace_back(line + 1, std::strchr(line + 1, '\n'));
    }
  }
  return lines;
}

} // namespace compat
} // namespace jit
} // namespace torch
