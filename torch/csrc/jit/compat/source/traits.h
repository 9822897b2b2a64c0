#pragma once

// What an archive's code does anywhere in it. That is known before any function
// is compiled, so the order in which they are compiled changes nothing.

#include <string>

namespace torch {
namespace jit {
namespace compat {

struct CodeTraits {
  // It calls an operator such as `torch.add_`, or one with `out=`.
  bool writes_in_place = false;
  bool reshapes_in_place = false;
  bool makes_complex = false;
  bool asks_about_autocast = false;

  // Adds one record, by the names of its calls alone.
  void addCode(const std::string& source);

  // `op` is a qualified name, such as "aten::add_".
  void addCall(const std::string& op);
};

} // namespace compat
} // namespace jit
} // namespace torch
