#include <torch/csrc/jit/compat/source/users_script.h>

#include <torch/csrc/jit/compat/source/editor.h>
#include <torch/csrc/jit/compat/support/text.h>
#include <torch/csrc/jit/compat/tables/dtypes.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

std::string respelled(std::string name) {
  static const auto& prefixes = *new std::map<std::string, std::string>{
      {"torch.ops.", kOpsPrefix},
      {"torch.jit.annotate", "annotate"},
      {"torch.fft.", "torch.fft_"},
      {"torch.linalg.", "torch.linalg_"},
      {"torch.special.", "torch.special_"},
      {"math.", "torch."}};
  static const auto& others = *new std::map<std::string, std::string>{
      {"torch.short", "int16"},
      {"torch.int", "int32"},
      {"torch.long", "int64"},
      {"torch.half", "float16"},
      {"torch.float", "float32"},
      {"torch.double", "float64"},
      {"torch.bool", "bool_"},
      {"torch.inf", "inf"},
      {"torch.nan", "nan"},
      {"torch.pi", "pi"}};
  for (const auto& prefix : prefixes) {
    if (startsWith(name, prefix.first)) {
      name.replace(0, prefix.first.size(), prefix.second);
    }
  }
  const std::string member = name.substr(name.find('.') + 1);
  if (others.count(name) > 0) {
    return others.at(name);
  }
  return startsWith(name, "torch.") && findDtype(member) ? member : name;
}

bool isOnlyForPython(const Statement& statement) {
  return statement.is(0, "import") || statement.is(0, "from") ||
      statement.tokens()[0].kind == Token::Kind::String ||
      (statement.is(0, "@") && statement.is(1, "torch.jit.script"));
}

} // namespace

std::string respellUsersScript(std::string text) {
  if (startsWith(text, "\xEF\xBB\xBF")) {
    text.erase(0, 3);
  }
  replaceAll(text, "\r\n", "\n");
  // A stub is often copied with the indentation of the message around it.
  Statement first(text);
  if (first.next() && first.indent() > 0) {
    text.insert(0, "\n");
    replaceAll(text, "\n" + std::string(first.indent(), ' '), "\n");
    text.erase(0, 1);
  }
  Editor statement(text);
  while (statement.next()) {
    const size_t count = statement.tokens().size();
    if (statement.indent() == 0 && isOnlyForPython(statement)) {
      const std::string whole = statement.textFrom(0);
      statement.replace(
          0,
          count - 1,
          std::string(std::count(whole.begin(), whole.end(), '\n'), '\n'));
      continue;
    }
    for (size_t i = 0; i < count; ++i) {
      if (statement.tokens()[i].kind == Token::Kind::Name) {
        // The one exception that every release knows without Python.
        const bool is_raised = i > 0 && statement.is(i - 1, "raise");
        statement.replace(
            i, i, is_raised ? "AssertionError" : respelled(statement.text(i)));
      }
    }
  }
  std::vector<TextEdit> edits;
  return statement.apply(edits);
}

} // namespace compat
} // namespace jit
} // namespace torch
