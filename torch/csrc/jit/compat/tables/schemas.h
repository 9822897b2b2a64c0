#pragma once

// An operator's schema, from the text of newest_schemas.txt.

#include <string>
#include <vector>

namespace torch {
namespace jit {
namespace compat {

struct Schema {
  struct Formal {
    std::string type; // Without its alias annotation: "int[2]?"
    std::string name;
    std::string default_value; // As TorchScript, or empty.
    bool is_keyword_only;
    bool is_written;
  };

  std::string overload;
  std::vector<Formal> formals;
  std::vector<std::string> results; // With their annotations: "Tensor(a!)"
};

// The overloads of an operator such as "aten::add".
std::vector<Schema> schemasOf(const std::string& op);

} // namespace compat
} // namespace jit
} // namespace torch
