#pragma once

// The type hooks read a Union as Any. These edits make the code around it fit
// for a runtime that has no unions.

#include <torch/csrc/jit/compat/source/editor.h>
#include <torch/csrc/jit/compat/support/release.h>

namespace torch {
namespace jit {
namespace compat {

class UnionRewriter {
 public:
  UnionRewriter(Editor& statement, Release runtime)
      : statement_(statement), runtime_(runtime) {}

  // False for most records, whose tokens then need no look.
  static bool hasWork(const std::string& source, Release runtime);

  // Edits the current statement. Takes them all, in order.
  void rewrite();

 private:
  void hideCastsToAny();
  void hideCastOperands();
  void rewriteAnnotations();
  void hintLiteral(size_t type, size_t separator);

  Editor& statement_;
  const Release runtime_;
  bool takes_union_ = false;
};

} // namespace compat
} // namespace jit
} // namespace torch
