#pragma once

// Walks through source text statement by statement, and collects edits to it.

#include <torch/csrc/jit/compat/format/debug_records.h>
#include <torch/csrc/jit/compat/source/statements.h>

#include <map>

namespace torch {
namespace jit {
namespace compat {

// Tokens go by their index in the current statement.
class Editor : public Statement {
 public:
  using Statement::Statement;

  // The first token in [first, end) that is `word`, or `end`.
  size_t find(size_t first, size_t end, const char* word) const;

  // The first token after `from` that is `word` and lies in as many brackets,
  // or where those brackets or the statement end.
  size_t findBeside(size_t from, const char* word) const;

  // Whether an edit starts there.
  bool isEdited(size_t token) const;

  void replace(size_t first, size_t last, std::string text);
  void insertAfter(size_t last, std::string text);
  void commentOut();

  // Gives the edited text, and lists the edits.
  std::string apply(std::vector<TextEdit>& edits) const;

 private:
  struct Replacement {
    size_t removed;
    std::string text;
  };

  std::map<size_t, Replacement> replacements_; // By offset.
};

} // namespace compat
} // namespace jit
} // namespace torch
