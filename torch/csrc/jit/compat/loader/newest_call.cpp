#include <torch/csrc/jit/compat/loader/newest_call.h>

#include <torch/csrc/jit/compat/source/statements.h>
#include <torch/csrc/jit/compat/support/text.h>
#include <torch/csrc/jit/compat/tables/tables.h>

#include <unordered_map>

namespace torch {
namespace jit {
namespace compat {
namespace {

constexpr char kOperatorPrefix[] = "torch.";

// By operator, and then by keyword or number of positional arguments. The
// operator itself stands under the empty string.
using Traits = std::unordered_map<std::string, Release>;
using Table = std::unordered_map<std::string, Traits>;

Table readTable() {
  Table table;
  for (const std::vector<std::string>& row : tableRows("first_releases.txt")) {
    const std::string& key = row[0];
    const size_t slash = key.find('/');
    const std::string trait =
        slash == std::string::npos ? "" : key.substr(slash + 1);
    parseRelease(row[1], table[kOperatorPrefix + key.substr(0, slash)][trait]);
  }
  return table;
}

void examineCall(
    const Statement& statement,
    size_t name,
    const Traits& traits,
    NewestCall& newest) {
  const auto consider = [&](const std::string& trait,
                            const std::string& words) {
    const auto found = traits.find(trait);
    if (found != traits.end() && newest.since < found->second) {
      newest = {
          found->second,
          "aten::" + statement.text(name).substr(sizeof(kOperatorPrefix) - 1) +
              words};
    }
  };
  consider("", "");
  const std::vector<Token>& tokens = statement.tokens();
  const uint32_t inside = tokens[name].depth + 1;
  size_t count = 0;
  for (size_t i = name + 2; i < tokens.size() && tokens[i].depth >= inside;
       ++i) {
    if (i > name + 2 &&
        !(statement.is(i - 1, ",") && tokens[i - 1].depth == inside)) {
      continue;
    }
    if (statement.is(i + 1, "=")) {
      consider(statement.text(i), " with " + statement.text(i));
    } else {
      const std::string number = std::to_string(++count);
      consider(number, " with " + number + " arguments");
    }
  }
}

} // namespace

void findNewestCall(const std::string& code, NewestCall& newest) {
  static const Table& table = *new Table(readTable());
  for (Statement statement(code); statement.next();) {
    for (size_t i = 0; i + 1 < statement.tokens().size(); ++i) {
      if (statement.is(i + 1, "(")) {
        const auto found = table.find(statement.text(i));
        if (found != table.end()) {
          examineCall(statement, i, found->second, newest);
        }
      }
    }
  }
}

} // namespace compat
} // namespace jit
} // namespace torch
