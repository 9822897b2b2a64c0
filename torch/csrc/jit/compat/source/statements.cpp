#include <torch/csrc/jit/compat/source/statements.h>

#include <torch/csrc/jit/compat/support/errors.h>
#include <torch/csrc/jit/compat/support/limits.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <algorithm>
#include <cstring>

namespace torch {
namespace jit {
namespace compat {
namespace {

// Each operator, call or attribute in a row is one more level of the runtime's
// syntax tree, without any bracket to show for it.
constexpr size_t kMaxExpressionDepth = 5 * kMaxCodeNesting;

void checkNesting(size_t depth, size_t limit, const char* what, size_t line) {
  if (depth > limit) {
    throw LimitError(
        "line " + std::to_string(line) + " has more than " +
        std::to_string(limit) + " levels of " + what + " nesting");
  }
}

} // namespace

char Statement::peek(size_t ahead) const {
  return position_ + ahead < source_.size() ? source_[position_ + ahead] : '\0';
}

void Statement::skipString() {
  const char mark = peek();
  const size_t marks = peek(1) == mark && peek(2) == mark ? 3 : 1;
  position_ += marks;
  while (position_ < source_.size()) {
    if (peek() == mark &&
        (marks == 1 || (peek(1) == mark && peek(2) == mark))) {
      position_ += marks;
      return;
    }
    if (peek() == '\n' && marks == 1) {
      return; // Unterminated, as the runtime will say.
    }
    line_ += peek() == '\n';
    position_ = std::min(source_.size(), position_ + (peek() == '\\' ? 2 : 1));
  }
}

void Statement::skipNumber() {
  while (isInName(peek()) || peek() == '.') {
    const bool signed_exponent =
        peek() == 'e' && (peek(1) == '+' || peek(1) == '-');
    position_ += signed_exponent ? 2 : 1;
  }
}

Token::Kind Statement::skipToken() {
  if (peek() == '"' || peek() == '\'') {
    skipString();
    return Token::Kind::String;
  }
  if (isDigit(peek())) {
    skipNumber();
    return Token::Kind::Number;
  }
  if (!isNameStart(peek())) {
    ++position_;
    return Token::Kind::Symbol;
  }
  while (isInName(peek()) || (peek() == '.' && isNameStart(peek(1)))) {
    chain_ += peek() == '.';
    ++position_;
  }
  return Token::Kind::Name;
}

void Statement::countNesting(const Token& token) {
  const char c =
      token.kind == Token::Kind::Symbol ? source_[token.offset] : '\0';
  if (c == '(' || c == '[' || c == '{') {
    nesting_.push_back(++chain_);
    checkNesting(nesting_.size(), kMaxCodeNesting, "bracket", line_);
  } else if ((c == ')' || c == ']' || c == '}') && !nesting_.empty()) {
    chain_ = nesting_.back();
    nesting_.pop_back();
  } else if (c == ',') {
    chain_ = nesting_.empty() ? 0 : nesting_.back();
  } else {
    ++chain_;
  }
  checkNesting(chain_, kMaxExpressionDepth, "expression", line_);
}

bool Statement::next() {
  tokens_.clear();
  nesting_.clear();
  chain_ = 0;
  size_t line_start = position_;
  while (position_ < source_.size()) {
    const char c = peek();
    if (c == '\n') {
      line_start = ++position_;
      ++line_;
      if (nesting_.empty() && !tokens_.empty()) {
        break;
      }
    } else if (c == '\\' && peek(1) == '\n') {
      position_ += 2;
      ++line_;
    } else if (c == '#') {
      position_ = std::min(source_.size(), source_.find('\n', position_));
    } else if (c == ' ' || c == '\t' || c == '\r') {
      ++position_;
    } else {
      if (tokens_.empty()) {
        indent_ = position_ - line_start;
        first_line_ = line_;
      }
      const size_t start = position_;
      const size_t depth = nesting_.size();
      Token token{skipToken(), 0, start, 0};
      token.size = position_ - start;
      countNesting(token);
      token.depth = static_cast<uint32_t>(std::min(depth, nesting_.size()));
      tokens_.push_back(token);
    }
  }
  if (tokens_.empty()) {
    return false;
  }

  while (!indents_.empty() && indents_.back() >= indent_) {
    indents_.pop_back();
  }
  indents_.push_back(indent_);
  checkNesting(indents_.size(), kMaxCodeNesting, "block", first_line_);
  return true;
}

std::string Statement::text(size_t index) const {
  return index < tokens_.size()
      ? source_.substr(tokens_[index].offset, tokens_[index].size)
      : std::string();
}

bool Statement::is(size_t index, const char* word) const {
  return index < tokens_.size() && tokens_[index].size == std::strlen(word) &&
      source_.compare(tokens_[index].offset, tokens_[index].size, word) == 0;
}

std::string Statement::text(size_t first, size_t last) const {
  const size_t start = tokens_[first].offset;
  return source_.substr(start, tokens_[last].end() - start);
}

std::string Statement::textFrom(size_t index) const {
  return index < tokens_.size() ? text(index, tokens_.size() - 1) : "";
}

} // namespace compat
} // namespace jit
} // namespace torch
