#include <test/fuzz/properties.h>

#include <torch/csrc/jit/compat/source/rewrite.h>
#include <torch/csrc/jit/compat/source/statements.h>
#include <torch/csrc/jit/compat/source/users_script.h>
#include <torch/csrc/jit/compat/support/errors.h>

namespace torch {
namespace jit {
namespace compat {
namespace test {
namespace {

void requireOrderedTokens(const std::string& source) {
  size_t position = 0;
  for (Statement statement(source); statement.next();) {
    for (const Token& token : statement.tokens()) {
      require(token.offset >= position && token.size > 0, "tokens advance");
      position = token.offset + token.size;
      require(position <= source.size(), "tokens lie in the source");
    }
  }
}

// Debug offsets are only as true as the edits.
void requireTrueEdits(const std::string& source, const Rewritten& result) {
  size_t before = 0;
  size_t after = 0;
  for (const TextEdit& edit : result.edits) {
    require(edit.offset >= before, "edits are sorted and do not overlap");
    const size_t kept = edit.offset - before;
    require(
        source.compare(before, kept, result.text, after, kept) == 0,
        "text between edits is kept");
    before += kept + edit.removed;
    after += kept + edit.inserted;
  }
  require(
      source.substr(before) == result.text.substr(after),
      "text after the edits is kept");
}

} // namespace

bool checkSource(const std::string& bytes) {
  try {
    requireOrderedTokens(bytes);
    respellUsersScript(bytes);
    const UnknownOperators unknown = {
        [](const std::string& op) { return op.size() % 2 == 0; }};
    for (const Release runtime :
         {Release{1, 6}, Release{1, 8}, Release{1, 13}}) {
      Declarations declarations;
      declarations.constants["CONSTANTS.c0"] = "[1, 2]";
      collectDeclarations("code/__torch__.py", bytes, runtime, declarations);
      requireTrueEdits(
          bytes, rewriteSource(bytes, runtime, declarations, unknown));
    }
    return true;
  } catch (const LimitError&) {
    return false;
  }
}

} // namespace test
} // namespace compat
} // namespace jit
} // namespace torch
