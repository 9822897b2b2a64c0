#include <torch/csrc/jit/compat/tables/tables.h>

#include <torch/csrc/jit/compat/support/embedded.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace torch {
namespace jit {
namespace compat {

EmbeddedFiles tableFiles(); // The build generates it.

namespace {

const char* tableText(const std::string& name) {
  for (const EmbeddedFile& file : tableFiles()) {
    if (name == file.name) {
      return file.text;
    }
  }
  throw std::logic_error("libtorch-compat has no table " + name);
}

} // namespace

std::vector<std::vector<std::string>> tableRows(const std::string& name) {
  std::vector<std::vector<std::string>> rows;
  for (const std::string& line : split(tableText(name), '\n')) {
    std::vector<std::string> words = split(line.substr(0, line.find('#')), ' ');
    words.erase(std::remove(words.begin(), words.end(), ""), words.end());
    if (!words.empty()) {
      rows.push_back(std::move(words));
    }
  }
  return rows;
}

std::string newestRelease() {
  return tableRows("releases.txt").back()[0];
}

std::string releaseBefore(const std::string& release) {
  static const auto& rows = *new auto(tableRows("releases.txt"));
  size_t row = 0;
  while (rows.at(row + 1)[0] != release) {
    ++row;
  }
  return rows[row][0];
}

std::vector<std::string> schemaLines(const std::string& op) {
  const char* table = tableText("newest_schemas.txt");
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
