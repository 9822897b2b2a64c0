#include <torch/csrc/jit/compat/source/rewrite.h>

#include <torch/csrc/jit/compat/source/statements.h>
#include <torch/csrc/jit/compat/source/text.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

constexpr Release kEnumsSince = {1, 7};
constexpr Release kHooksSince = {1, 8};
constexpr Release kComplexSince = {1, 9};
constexpr Release kNoneStateSince = {1, 9};
constexpr Release kUnionsSince = {1, 10};

// A hook is also stored as a function, in a record named after its class. The
// runtime would find the class and look no further, unless the name differs.
constexpr char kHookNamespace[] = "___compat_hooks";

bool startsEnum(const Statement& statement) {
  return statement.is(0, "class") && statement.is(3, "Enum");
}

bool listsHooks(const Statement& statement) {
  return statement.is(0, "__forward_hooks__") ||
      statement.is(0, "__forward_pre_hooks__");
}

// "code/__torch__/net.py" gives "__torch__.net.".
std::string qualifierOf(const std::string& record_name) {
  const size_t start = record_name.find('/') + 1;
  std::string qualifier =
      record_name.substr(start, record_name.rfind('.') - start);
  std::replace(qualifier.begin(), qualifier.end(), '/', '.');
  return qualifier + ".";
}

// The lines at which classes with a __setstate__ begin.
std::set<size_t> classesWithSetState(const std::string& source) {
  std::set<size_t> lines;
  if (contains(source, "__setstate__")) {
    size_t class_line = 0;
    for (Statement statement(source); statement.next();) {
      if (statement.indent() == 0) {
        class_line = statement.line();
      } else if (statement.is(0, "def") && statement.is(1, "__setstate__")) {
        lines.insert(class_line);
      }
    }
  }
  return lines;
}

class Rewriter {
 public:
  Rewriter(
      const std::string& source,
      Release runtime,
      const Declarations& declarations)
      : source_(source),
        runtime_(runtime),
        declared_(declarations),
        statement_(source) {
    // Most records need none of this, and their tokens are not looked at.
    has_unions_ = runtime < kUnionsSince &&
        (contains(source, "Union[") || contains(source, "Optional[List[") ||
         contains(source, "Optional[Dict["));
    if (runtime < kNoneStateSince) {
      set_state_classes_ = classesWithSetState(source);
    }
  }

  Rewritten run() {
    while (statement_.next()) {
      if (statement_.indent() == 0) {
        in_enum_ = runtime_ < kEnumsSince && startsEnum(statement_);
        sets_state_ = set_state_classes_.count(statement_.line()) > 0;
        none_attributes_.clear();
      }
      if (has_unions_) {
        hideCastOperands();
        rewriteAnnotations();
      }
      if (runtime_ < kComplexSince && !rewriteDeclaration()) {
        for (size_t i = 0; i < tokens().size(); ++i) {
          rewriteToken(i);
        }
      }
    }
    return apply();
  }

 private:
  struct Replacement {
    size_t removed;
    std::string text;
  };

  const std::vector<Token>& tokens() const {
    return statement_.tokens();
  }

  void replace(size_t first, size_t last, std::string text) {
    const size_t start = tokens()[first].offset;
    replacements_[start] = {
        tokens()[last].offset + tokens()[last].size - start, std::move(text)};
  }

  void insertAfter(size_t last, std::string text) {
    replacements_[tokens()[last].offset + tokens()[last].size] = {
        0, std::move(text)};
  }

  void commentOut() {
    replacements_[tokens()[0].offset] = {0, "#"};
  }

  void report(const char* subject, const char* detail) {
    result_.changes.push_back({subject, detail, statement_.line()});
  }

  bool rewriteDeclaration() {
    if (in_enum_ && statement_.indent() == 0) {
      Statement first_member = statement_;
      first_member.next();
      replace(
          2, tokens().size() - 1, enumAsNamedTuple(first_member.textFrom(2)));
      report("Enum", "Read as a NamedTuple of type, value and name.");
    } else if (in_enum_) {
      commentOut();
    } else if (runtime_ < kHooksSince && listsHooks(statement_)) {
      commentOut();
      report("forward hooks", "Called by the parent module as functions.");
    } else if (
        sets_state_ && tokens().size() == 3 && statement_.is(1, ":") &&
        statement_.is(2, "NoneType")) {
      // After __setstate__, the runtime lets only an Optional attribute be
      // None.
      none_attributes_.insert("self." + statement_.text(0));
      replace(2, 2, "Optional[Tensor]");
      report("NoneType attribute beside __setstate__", "Declared as Optional.");
    } else {
      return false;
    }
    return true;
  }

  // The first token after `from` that is `word` and lies in as many brackets,
  // or where those brackets or the statement end.
  size_t findBeside(size_t from, const char* word) const {
    size_t i = from + 1;
    while (i < tokens().size() && tokens()[i].depth >= tokens()[from].depth &&
           !(tokens()[i].depth == tokens()[from].depth &&
             statement_.is(i, word))) {
      ++i;
    }
    return i;
  }

  size_t find(size_t first, size_t end, const char* word) const {
    while (first < end && !statement_.is(first, word)) {
      ++first;
    }
    return first;
  }

  // Once a function that takes a Union is inlined, the branch for an int may be
  // seen to cast a Tensor, and alias analysis fails an assertion.
  void hideCastOperands() {
    const size_t count = tokens().size();
    if (statement_.is(0, "def")) {
      takes_union_ = find(0, count, "Union") < count;
    }
    for (size_t i = 0; takes_union_ && i + 2 < count; ++i) {
      const size_t comma =
          statement_.is(i, "unchecked_cast") ? findBeside(i + 2, ",") : count;
      if (statement_.is(comma, ",") && statement_.is(comma + 2, ")")) {
        replace(comma, comma, ", torch.pop(annotate(List[Any], [");
        replace(comma + 2, comma + 2, "])))");
      }
    }
  }

  void rewriteAnnotations() {
    const size_t count = tokens().size();
    for (size_t i = 0; i + 2 < count; ++i) {
      if (statement_.is(i, "annotate") &&
          (statement_.is(i + 2, "Optional") || statement_.is(i + 2, "Union"))) {
        hintLiteral(i + 2, findBeside(i + 2, ","));
      }
    }
    if (!statement_.is(1, ":") || statement_.is(2, "Final") ||
        statement_.is(0, "else")) {
      return;
    }
    const size_t equals = findBeside(1, "=");
    if (equals + 1 >= count) {
      return;
    }
    hintLiteral(2, equals);
    // In `x : Union[int, str] = 1`, the runtime goes by the value's type and
    // not by the annotation, and where branches meet an int and a str have none
    // in common. A cast would be optimised away; a trip through a list is not.
    if (find(2, equals, "Union") < equals) {
      replace(1, 1, "= torch.pop(annotate(List[");
      replace(equals, equals, "], [");
      insertAfter(count - 1, "]))");
    }
  }

  // The runtime wants a literal's annotation to be the very List or Dict type,
  // so one inside an Optional or a Union gets an `annotate` of its own.
  void hintLiteral(size_t type, size_t separator) {
    const size_t literal = separator + 1;
    const bool is_list = statement_.is(literal, "[");
    if (!is_list && !statement_.is(literal, "{")) {
      return;
    }
    const size_t inner = find(type, separator, is_list ? "List" : "Dict");
    const size_t inner_end =
        inner < separator ? findBeside(inner, "]") : separator;
    const size_t literal_end = findBeside(literal, is_list ? "]" : "}");
    if (inner > type && inner_end < separator &&
        literal_end < tokens().size()) {
      const size_t start = tokens()[inner].offset;
      const std::string hint =
          source_.substr(start, tokens()[inner_end].offset + 1 - start);
      replace(
          literal,
          literal,
          "annotate(" + hint + ", " + statement_.text(literal));
      replace(literal_end, literal_end, statement_.text(literal_end) + ")");
    }
  }

  void rewriteToken(size_t i) {
    const Token& token = tokens()[i];
    if (source_[token.offset + token.size - 1] == 'j' &&
        (token.kind == Token::Kind::Number || statement_.is(i, "infj") ||
         statement_.is(i, "nanj"))) {
      // An operator that the runtime lacks, and so a raise at this place.
      replace(
          i,
          i,
          "torch.Complex(0., " + source_.substr(token.offset, token.size - 1) +
              ")");
    } else if (token.kind == Token::Kind::Name && knowsNames()) {
      rewriteName(i, statement_.text(i));
    }
  }

  bool knowsNames() const {
    return !none_attributes_.empty() || !declared_.enums.empty() ||
        !declared_.hooks.empty() || !declared_.constants.empty();
  }

  void rewriteName(size_t i, const std::string& name) {
    const auto constant = declared_.constants.find(name);
    const auto owner = declared_.enums.find(name.substr(0, name.rfind('.')));
    if (constant != declared_.constants.end()) {
      replace(i, i, constant->second);
      report("constant that is no tensor", "Written into the code.");
    } else if (none_attributes_.count(name) > 0 && i > 0) {
      replace(i, i, "None");
    } else if (declared_.hooks.count(name) > 0) {
      replace(i, i, std::string(name).insert(name.rfind('.'), kHookNamespace));
    } else if (owner != declared_.enums.end()) {
      for (const EnumMember& member : owner->second) {
        if (name == owner->first + "." + member.name) {
          replace(i, i, enumMemberAsTuple(owner->first, member));
        }
      }
    }
  }

  Rewritten apply() {
    size_t copied = 0;
    for (const auto& entry : replacements_) {
      result_.text.append(source_, copied, entry.first - copied);
      result_.text += entry.second.text;
      result_.edits.push_back(
          {entry.first, entry.second.removed, entry.second.text.size()});
      copied = entry.first + entry.second.removed;
    }
    result_.text.append(source_, copied, std::string::npos);
    return std::move(result_);
  }

  const std::string& source_;
  const Release runtime_;
  const Declarations& declared_;
  Statement statement_;
  std::set<size_t> set_state_classes_;
  bool in_enum_ = false;
  bool sets_state_ = false;
  bool has_unions_ = false;
  bool takes_union_ = false;
  std::set<std::string> none_attributes_;
  std::map<size_t, Replacement> replacements_;
  Rewritten result_;
};

} // namespace

std::string storedName(std::string record_name) {
  const size_t at = record_name.rfind(kHookNamespace);
  return at == std::string::npos
      ? record_name
      : record_name.erase(at, sizeof(kHookNamespace) - 1);
}

bool needsDeclarations(Release runtime) {
  return runtime < kHooksSince;
}

void collectDeclarations(
    const std::string& record_name,
    const std::string& source,
    Release runtime,
    Declarations& declarations) {
  if (!contains(source, "(Enum)") && !contains(source, "_hooks__")) {
    return;
  }
  std::string owner;
  bool in_enum = false;
  for (Statement statement(source); statement.next();) {
    if (statement.indent() == 0) {
      owner = qualifierOf(record_name) + statement.text(1);
      in_enum = runtime < kEnumsSince && startsEnum(statement);
    } else if (in_enum) {
      declarations.enums[owner].push_back(
          {statement.text(0), statement.textFrom(2)});
    } else if (runtime < kHooksSince && listsHooks(statement)) {
      for (const Token& token : statement.tokens()) {
        if (token.kind == Token::Kind::String && token.size > 2) {
          declarations.hooks.insert(
              owner + "." + source.substr(token.offset + 1, token.size - 2));
        }
      }
    }
  }
}

Rewritten rewriteSource(
    const std::string& source,
    Release runtime,
    const Declarations& declarations) {
  return Rewriter(source, runtime, declarations).run();
}

} // namespace compat
} // namespace jit
} // namespace torch
