#pragma once

// Edits to the classes that `with` statements use.

#include <torch/csrc/jit/compat/source/editor.h>
#include <torch/csrc/jit/compat/support/release.h>

namespace torch {
namespace jit {
namespace compat {

class ContextRewriter {
 public:
  ContextRewriter(Editor& statement, Release runtime)
      : statement_(statement), runtime_(runtime) {}

  // False for most records, whose tokens then need no look.
  static bool hasWork(const std::string& source, Release runtime);

  // Edits the current statement. Takes them all, in order.
  void rewrite();

 private:
  void dropResultOfExit();
  void useOlderProfiler();

  Editor& statement_;
  const Release runtime_;
  bool in_exit_with_result_ = false;
};

} // namespace compat
} // namespace jit
} // namespace torch
