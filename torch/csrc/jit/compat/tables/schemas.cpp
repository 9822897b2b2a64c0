#include <torch/csrc/jit/compat/tables/schemas.h>

#include <torch/csrc/jit/compat/support/text.h>
#include <torch/csrc/jit/compat/tables/tables.h>

#include <cstring>

namespace torch {
namespace jit {
namespace compat {
namespace {

Schema::Formal formalOf(const std::string& text, bool is_keyword_only) {
  const size_t equals = text.find('=');
  const std::string declaration = text.substr(0, equals);
  const size_t space = declaration.rfind(' ');
  std::string type = declaration.substr(0, space);
  const bool is_written = type.find('!') != std::string::npos;
  const size_t open = type.find('(');
  if (open != std::string::npos) {
    type.erase(open, type.rfind(')') - open + 1);
  }
  return {
      type,
      declaration.substr(space + 1),
      equals == std::string::npos ? "" : text.substr(equals + 1),
      is_keyword_only,
      is_written};
}

// From ".overload(formals) -> results".
Schema schemaOf(const std::string& text) {
  const size_t open = text.find('(');
  const size_t arrow = text.rfind(") -> ");
  Schema schema;
  schema.overload = open == 0 ? "default" : text.substr(1, open - 1);
  bool is_keyword_only = false;
  for (const std::string& part :
       splitList(text.substr(open + 1, arrow - open - 1))) {
    if (part == "*") {
      is_keyword_only = true;
    } else {
      schema.formals.push_back(formalOf(part, is_keyword_only));
    }
  }
  const std::string results = text.substr(arrow + std::strlen(") -> "));
  schema.results = splitList(
      results[0] == '(' ? results.substr(1, results.size() - 2) : results);
  return schema;
}

} // namespace

std::vector<Schema> schemasOf(const std::string& op) {
  std::vector<Schema> schemas;
  for (const std::string& line : schemaLines(op)) {
    schemas.push_back(schemaOf(line.substr(op.size())));
  }
  return schemas;
}

} // namespace compat
} // namespace jit
} // namespace torch
