#pragma once

// Splits TorchScript source into statements and tokens: enough to find things
// in it, and to refuse nesting that would overflow the runtime's stack.

#include <cstdint>
#include <string>
#include <vector>

namespace torch {
namespace jit {
namespace compat {

struct Token {
  // A Name includes its dots: `__torch__.net.Net` and `self.weight` are one.
  enum class Kind : uint8_t { Name, Number, String, Symbol };

  Kind kind;
  uint32_t depth; // Of brackets. A bracket lies outside itself.
  size_t offset;
  size_t size;

  size_t end() const {
    return offset + size;
  }
};

// A logical line: brackets continue it over line ends.
class Statement {
 public:
  explicit Statement(const std::string& source) : source_(source) {}

  // Moves to the next one, and returns false at the end. Throws LimitError.
  bool next();

  const std::vector<Token>& tokens() const {
    return tokens_;
  }
  size_t indent() const {
    return indent_;
  }
  size_t line() const {
    return first_line_;
  }

  // Empty and false beyond the last token.
  std::string text(size_t index) const;
  bool is(size_t index, const char* word) const;

  // The source from the first token to the last, or to the statement's end.
  std::string text(size_t first, size_t last) const;
  std::string textFrom(size_t index) const;

  char lastCharacter(size_t index) const {
    return source_[tokens_[index].end() - 1];
  }

  const std::string& source() const {
    return source_;
  }

 private:
  char peek(size_t ahead = 0) const;
  void skipString();
  void skipNumber();
  Token::Kind skipToken();
  void countNesting(const Token& token);

  const std::string& source_;
  size_t position_ = 0;
  size_t line_ = 1;
  size_t first_line_ = 1;
  size_t indent_ = 0;
  std::vector<Token> tokens_;
  std::vector<size_t> indents_;
  std::vector<size_t> nesting_; // At each open bracket.
  size_t chain_ = 0; // Nesting at the current token.
};

} // namespace compat
} // namespace jit
} // namespace torch
