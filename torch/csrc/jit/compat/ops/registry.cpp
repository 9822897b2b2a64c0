#include <torch/csrc/jit/compat/ops/registry.h>

#include <torch/csrc/jit/compat/source/users_script.h>
#include <torch/csrc/jit/compat/support/embedded.h>
#include <torch/csrc/jit/compat/support/errors.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <map>
#include <memory>
#include <mutex>

namespace torch {
namespace jit {
namespace compat {

EmbeddedFiles scriptFiles(); // The build generates it.

namespace {

[[noreturn]] void malformed(
    const std::string& file,
    const Statement& statement,
    const char* what) {
  throw FormatError(
      file + ":" + std::to_string(statement.line()) + ": " + what);
}

std::string unquoted(const Statement& statement, size_t index) {
  const std::string literal = statement.text(index);
  return literal.size() < 2 ? "" : literal.substr(1, literal.size() - 2);
}

std::string operatorName(const Statement& statement, size_t index) {
  const std::string name = unquoted(statement, index);
  return contains(name, "::") ? name : "aten::" + name;
}

void readDecorator(
    const std::string& file,
    const Statement& statement,
    std::vector<std::pair<std::string, BackportUse>>& decorations) {
  using Kind = BackportUse::Kind;
  const std::unordered_map<std::string, Kind> kinds = {
      {"backport", Kind::Missing},
      {"fix", Kind::Fix},
      {"changed", Kind::Changed},
      {"refined", Kind::Refined},
      {"gradient", Kind::Gradient},
      {"subgradient", Kind::Subgradient},
      {"older_meaning", Kind::OlderMeaning},
      {"older_subgradient", Kind::OlderSubgradient},
      {"faster", Kind::Faster},
      {"upgrader", Kind::Upgrader},
  };
  const auto kind = kinds.find(statement.text(1));
  if (kind == kinds.end()) {
    malformed(file, statement, "unknown decorator");
  }
  BackportUse use;
  use.kind = kind->second;

  std::vector<std::string> operators;
  for (size_t i = 3; i < statement.tokens().size(); ++i) {
    if (isOneOf(statement.text(i), {"fixed_in", "until", "broken_from"})) {
      Release& release =
          statement.is(i, "broken_from") ? use.broken_from : use.fixed_in;
      i += 2;
      if (!parseRelease(unquoted(statement, i), release)) {
        malformed(file, statement, "expected a release in quotes");
      }
    } else if (isOneOf(statement.text(i), {"when", "only_if"})) {
      (statement.is(i, "when") ? use.when : use.only_if) =
          statement.text(i + 2);
      i += 2;
    } else if (statement.is(i, "rare")) {
      use.rare = true;
    } else if (statement.is(i, "complex_only")) {
      use.complex_only = true;
    } else if (statement.is(i, "unless_one")) {
      i += 2;
      use.unless_one = unquoted(statement, i);
    } else if (statement.tokens()[i].kind == Token::Kind::String) {
      operators.push_back(operatorName(statement, i));
    } else if (statement.is(i + 1, "=")) {
      malformed(file, statement, "unknown keyword");
    }
  }
  const bool has_end = use.fixed_in < kFutureRelease;
  if (use.kind == (has_end ? Kind::Missing : Kind::Changed)) {
    malformed(
        file, statement, "@changed needs `fixed_in`, and @backport takes none");
  }
  if (use.kind == Kind::OlderMeaning && (!has_end || use.when.empty())) {
    malformed(file, statement, "@older_meaning needs `until` and `when`");
  }
  for (const std::string& name : operators) {
    decorations.emplace_back(name, use);
  }
}

void readParameters(const Statement& header, Backport& function) {
  std::vector<Backport::Parameter>& parameters = function.parameters;
  bool at_name = true;
  bool in_default = false;
  for (size_t i = 3; i < header.tokens().size() && header.tokens()[i].depth > 0;
       ++i) {
    const bool outermost = header.tokens()[i].depth == 1;
    if (at_name && header.is(i, "*")) {
      function.rest_from = parameters.size();
      ++i;
      at_name = false;
    } else if (at_name) {
      parameters.push_back({header.text(i), "Tensor"});
      at_name = in_default = false;
    } else if (outermost && header.is(i, ",")) {
      at_name = true;
    } else if (parameters.empty() || (outermost && header.is(i, "="))) {
      in_default = true;
    } else if (outermost && header.is(i, ":")) {
      parameters.back().annotation.clear();
    } else if (!in_default) {
      parameters.back().annotation += header.text(i);
    }
  }
}

} // namespace

const Registry& Registry::get() {
  static const Registry* index = [] {
    auto* all = new Registry;
    for (const EmbeddedFile& file : scriptFiles()) {
      all->read(file.name, file.text);
    }
    return all;
  }();
  return *index;
}

// Never freed, as the functions that are compiled from it are not.
const Registry& Registry::ofUser(
    const std::string& file,
    const std::string& text) {
  static auto& mutex = *new std::mutex;
  static auto& known = *new std::map<std::string, std::unique_ptr<Registry>>;
  const std::lock_guard<std::mutex> lock(mutex);
  std::unique_ptr<Registry>& registry = known[file + '\0' + text];
  if (!registry) {
    auto fresh = std::make_unique<Registry>();
    fresh->is_users_ = true;
    fresh->read(file, respellUsersScript(text));
    if (fresh->uses_.empty()) {
      throw FormatError(
          file + ": no function has @backport(\"namespace::op\")");
    }
    registry = std::move(fresh);
  }
  return *registry;
}

void Registry::addTraitsTo(CodeTraits& traits) const {
  for (const auto& each : functions_) {
    traits.addCode(each.second.body);
  }
  traits.writes_in_place = true; // `x += y` and `x[i] = y` name no operator.
}

Backport& Registry::define(
    const std::string& file,
    const Statement& header,
    Decorations& decorations) {
  size_t line = header.line();
  for (const char c : header.textFrom(0)) {
    line += c == '\n';
  }
  const auto added = functions_.emplace(
      header.text(1),
      Backport{
          header.text(1),
          {},
          header.textFrom(0),
          "",
          file,
          line,
          Backport::kNoRest,
          this});
  if (!added.second) {
    malformed(file, header, "another function has this name");
  }
  readParameters(header, added.first->second);
  for (auto& decoration : decorations) {
    decoration.second.function = &added.first->second;
    if (decoration.second.kind == BackportUse::Kind::Upgrader) {
      upgraders_.push_back(decoration);
    } else if (decoration.second.kind == BackportUse::Kind::Faster) {
      faster_forms_[decoration.first].push_back(decoration.second);
    } else {
      uses_[decoration.first].push_back(decoration.second);
    }
  }
  decorations.clear();
  return added.first->second;
}

void Registry::read(const std::string& file, const std::string& source) {
  Decorations decorations;
  Backport* current = nullptr;
  size_t copied = 0;
  for (Statement statement(source); statement.next();) {
    const size_t end =
        statement.tokens().back().offset + statement.tokens().back().size;
    if (statement.indent() > 0 && current != nullptr) {
      current->body.append(source, copied, end - copied);
    } else if (statement.is(0, "def")) {
      current = &define(file, statement, decorations);
    } else if (
        is_users_ && !(statement.is(0, "@") && statement.is(1, "backport"))) {
      malformed(
          file,
          statement,
          "expected a function, or @backport(\"namespace::op\")");
    } else if (statement.is(0, "@")) {
      readDecorator(file, statement, decorations);
    } else if (statement.is(0, "alias")) {
      aliases_[operatorName(statement, 2)] = operatorName(statement, 4);
    } else {
      malformed(
          file, statement, "expected a function, a decorator or an alias");
    }
    copied = end;
  }
}

const std::vector<BackportUse>& Registry::find(
    const UsesByOperator& all,
    const std::string& op) {
  static const auto& none = *new std::vector<BackportUse>;
  const auto found = all.find(op);
  return found == all.end() ? none : found->second;
}

const std::vector<BackportUse>& Registry::uses(const std::string& op) const {
  return find(uses_, op);
}

const std::vector<BackportUse>& Registry::fasterForms(
    const std::string& op) const {
  return find(faster_forms_, op);
}

const std::string* Registry::aliasTarget(const std::string& op) const {
  const auto found = aliases_.find(op);
  return found == aliases_.end() ? nullptr : &found->second;
}

const Backport* Registry::function(const std::string& name) const {
  const auto found = functions_.find(name);
  return found == functions_.end() ? nullptr : &found->second;
}

} // namespace compat
} // namespace jit
} // namespace torch
