#pragma once

// The type seams read a Union as Any. These edits make the code around it fit
// for a runtime that has no unions.

#include <torch/csrc/jit/compat/source/editor.h>

namespace torch {
namespace jit {
namespace compat {

class UnionRewriter {
 public:
  explicit UnionRewriter(Editor& statement) : statement_(statement) {}

  // False for most records, whose tokens then need no look.
  static bool hasWork(const std::string& source);

  // Edits the current statement. Takes them all, in order.
  void rewrite();

 private:
  void hideCastOperands();
  void rewriteAnnotations();
  void hintLiteral(size_t type, size_t separator);

  Editor& statement_;
  bool takes_union_ = false;
};

} // namespace compat
} // namespace jit
} // namespace torch
