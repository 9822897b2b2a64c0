#pragma once

#include <string>
#include <vector>

namespace torch {
namespace jit {
namespace compat {

// The lines of one of this folder's files, such as "operators.txt", as words.
// Comments and empty lines are left out.
std::vector<std::vector<std::string>> tableRows(const std::string& name);

// The last row of releases.txt, such as "2.16".
std::string newestRelease();

// The row before this one, such as "1.13" for "2.0".
std::string releaseBefore(const std::string& release);

// The lines of newest_schemas.txt for an operator such as "aten::add".
std::vector<std::string> schemaLines(const std::string& op);

} // namespace compat
} // namespace jit
} // namespace torch
