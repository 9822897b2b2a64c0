#include <torch/csrc/jit/compat/source/unknown_calls.h>

#include <torch/csrc/jit/compat/source/result_types.h>
#include <torch/csrc/jit/compat/support/text.h>

namespace torch {
namespace jit {
namespace compat {

std::string operatorOf(const std::string& callee) {
  const std::vector<std::string> parts = split(callee, '.');
  if (parts.size() == 2 && parts[0] == "torch") {
    return "aten::" + parts[1];
  }
  return parts.size() == 3 && parts[0] == "ops" ? parts[1] + "::" + parts[2]
                                                : "";
}

bool UnknownCallRewriter::isUnknownCall(size_t token) {
  if (!statement_.is(token + 1, "(") || statement_.isEdited(token) ||
      statement_.tokens()[token].kind != Token::Kind::Name) {
    return false;
  }
  const auto verdict = verdicts_.emplace(statement_.text(token), false);
  if (verdict.second) {
    const std::string op = operatorOf(verdict.first->first);
    verdict.first->second = !op.empty() && unknown_.contains(op);
  }
  return verdict.first->second;
}

void UnknownCallRewriter::endBlock() {
  if (!headers_.empty()) {
    headers_.back().has_ended = true;
  }
}

// What such a body would have defined is needed after a `with`, and after an
// `if` of which both arms have ended. So the block around those ends too.
void UnknownCallRewriter::closeBlocks() {
  follows_ended_if_ = false;
  while (!headers_.empty() && headers_.back().indent >= statement_.indent()) {
    const Header closed = headers_.back();
    headers_.pop_back();
    follows_ended_if_ = closed.has_ended && closed.kind == Header::Kind::If;
    if (closed.has_ended &&
        (closed.kind == Header::Kind::With ||
         closed.kind == Header::Kind::ElseAfterEnd)) {
      endBlock();
    }
  }
}

bool UnknownCallRewriter::removeUnreached() {
  closeBlocks();
  const bool is_unreached = !headers_.empty() && headers_.back().has_ended;
  if (is_unreached) {
    statement_.replace(0, statement_.tokens().size() - 1, "");
  }
  return is_unreached;
}

void UnknownCallRewriter::rewrite() {
  const size_t last = statement_.tokens().size() - 1;
  if (statement_.is(0, "def")) {
    const size_t arrow = statement_.findBeside(0, ">");
    returned_ = arrow + 1 < last ? statement_.text(arrow + 1, last - 1) : "";
  }
  // Of the call that is made first, which is the first to be closed.
  size_t callee = 0;
  size_t close = last + 1;
  for (size_t i = 0; i < last; ++i) {
    const size_t end =
        isUnknownCall(i) ? statement_.findBeside(i + 1, ")") : last + 1;
    if (end > last) {
      continue;
    }
    const std::string op = operatorOf(statement_.text(i));
    if (result_types.count(op) == 0) {
      result_types[op] = typeByUse(statement_, i, end, returned_);
    }
    if (end < close) {
      callee = i;
      close = end;
    }
  }
  if (close <= last && unknown_.end_blocks) {
    // The callee stays, for the debug record finds the user's line by it.
    if (callee > 0) {
      statement_.replace(0, callee - 1, "_ =");
    }
    statement_.replace(close, last, ")");
    // In place of what another rule has put there.
    statement_.insertAfter(
        last,
        "\n" + std::string(statement_.indent(), ' ') +
            "raise AssertionError(\"unreachable\")");
    endBlock();
  } else if (statement_.is(last, ":")) {
    Header::Kind kind = Header::Kind::Other;
    if (statement_.is(0, "if")) {
      kind = Header::Kind::If;
    } else if (statement_.is(0, "with")) {
      kind = Header::Kind::With;
    } else if (statement_.is(0, "else") && follows_ended_if_) {
      kind = Header::Kind::ElseAfterEnd;
    }
    headers_.push_back({kind, statement_.indent()});
  }
}

} // namespace compat
} // namespace jit
} // namespace torch
