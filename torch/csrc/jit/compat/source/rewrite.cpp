#include <torch/csrc/jit/compat/source/rewrite.h>

#include <torch/csrc/jit/compat/source/contexts.h>
#include <torch/csrc/jit/compat/source/editor.h>
#include <torch/csrc/jit/compat/source/unions.h>
#include <torch/csrc/jit/compat/support/features.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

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
      : runtime_(runtime),
        declared_(declarations),
        statement_(source),
        has_unions_(UnionRewriter::hasWork(source, runtime)),
        has_contexts_(ContextRewriter::hasWork(source, runtime)) {
    if (runtime < kNoneStateSince) {
      set_state_classes_ = classesWithSetState(source);
    }
  }

  Rewritten run(const UnknownOperators& unknown) {
    UnionRewriter unions(statement_, runtime_);
    ContextRewriter contexts(statement_, runtime_);
    UnknownCallRewriter unknown_calls(statement_, unknown);
    while (statement_.next()) {
      if (unknown_calls.removeUnreached()) {
        continue;
      }
      if (statement_.indent() == 0) {
        in_enum_ = runtime_ < kEnumsSince && startsEnum(statement_);
        sets_state_ = set_state_classes_.count(statement_.line()) > 0;
        none_attributes_.clear();
      }
      if (has_unions_) {
        unions.rewrite();
      }
      if (has_contexts_) {
        contexts.rewrite();
      }
      if (runtime_ < kModuleIndexingSince) {
        rewriteModuleIndexing();
      }
      if (runtime_ < kComplexSince && !rewriteDeclaration()) {
        for (size_t i = 0; i < statement_.tokens().size(); ++i) {
          rewriteToken(i);
        }
      }
      unknown_calls.rewrite();
    }
    result_.result_types = std::move(unknown_calls.result_types);
    result_.text = statement_.apply(result_.edits);
    return std::move(result_);
  }

 private:
  void report(const char* subject, const char* detail) {
    result_.changes.push_back({subject, detail, statement_.line()});
  }

  bool rewriteDeclaration() {
    if (in_enum_ && statement_.indent() == 0) {
      Statement first_member = static_cast<const Statement&>(statement_);
      first_member.next();
      statement_.replace(
          2,
          statement_.tokens().size() - 1,
          enumAsNamedTuple(first_member.textFrom(2)));
      report("Enum", "Read as a NamedTuple of type, value and name.");
    } else if (in_enum_) {
      statement_.commentOut();
    } else if (runtime_ < kHooksSince && listsHooks(statement_)) {
      statement_.commentOut();
      report("forward hooks", "Called by the parent module as functions.");
    } else if (
        sets_state_ && statement_.tokens().size() == 3 &&
        statement_.is(1, ":") && statement_.is(2, "NoneType")) {
      // After __setstate__, the runtime lets only an Optional attribute be
      // None.
      none_attributes_.insert("self." + statement_.text(0));
      statement_.replace(2, 2, "Optional[Tensor]");
      report("NoneType attribute beside __setstate__", "Declared as Optional.");
    } else {
      return false;
    }
    return true;
  }

  // `layer : Interface = layers[i]` becomes a call, which the operator hook
  // sees.
  void rewriteModuleIndexing() {
    const size_t last = statement_.tokens().size() - 1;
    if (!statement_.is(1, ":") || !statement_.is(3, "=") ||
        !statement_.is(last, "]") || statement_.is(4, "(") ||
        !startsWith(statement_.text(2), "__torch__.")) {
      return;
    }
    const size_t open = statement_.findBeside(3, "[");
    if (open > 4 && open < last && statement_.findBeside(open, "]") == last) {
      statement_.replace(
          1,
          3,
          "= unchecked_cast(" + statement_.text(2) + ", torch.__getitem__(");
      statement_.replace(open, open, ", ");
      statement_.replace(last, last, "))");
    }
  }

  // A variable, an attribute or a method may be named `infj` or `nanj` too. The
  // constants are printed after a real part, as in `0.+infj`, and exported code
  // has no other use for those signs.
  bool isImaginary(size_t i) const {
    if (statement_.tokens()[i].kind == Token::Kind::Number) {
      return statement_.lastCharacter(i) == 'j';
    }
    if (!statement_.is(i, "infj") && !statement_.is(i, "nanj")) {
      return false;
    }
    return i >= 2 && (statement_.is(i - 1, "+") || statement_.is(i - 1, "-"));
  }

  // `before` is the brace, and then each comma between the items.
  void rewriteDictKeys(size_t open) {
    for (size_t before = open; before + 1 < statement_.tokens().size() &&
         (before == open || statement_.is(before, ","));) {
      const Token& first = statement_.tokens()[before + 1];
      if (first.depth <= statement_.tokens()[open].depth) {
        return;
      }
      const size_t colon = statement_.findBeside(before + 1, ":");
      if (!statement_.is(colon, ":")) {
        return;
      }
      if (first.kind == Token::Kind::Name || statement_.is(before + 1, "(")) {
        statement_.replace(
            before,
            before,
            statement_.text(before) + "torch." + kDictKeyOperator + "(");
        statement_.replace(colon, colon, "):");
      }
      before = statement_.findBeside(colon, ",");
    }
  }

  void rewriteToken(size_t i) {
    const Token& token = statement_.tokens()[i];
    if (isImaginary(i)) {
      std::string number = statement_.text(i);
      number.pop_back();
      // An operator that the runtime lacks, and so a raise at this place.
      statement_.replace(i, i, "torch.Complex(0., " + number + ")");
    } else if (runtime_ < kBoolKeysSince && statement_.is(i, "{")) {
      rewriteDictKeys(i);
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
      statement_.replace(i, i, constant->second);
      report("constant that is no tensor", "Written into the code.");
    } else if (none_attributes_.count(name) > 0 && i > 0) {
      statement_.replace(i, i, "None");
    } else if (declared_.hooks.count(name) > 0) {
      statement_.replace(
          i, i, std::string(name).insert(name.rfind('.'), kHookNamespace));
    } else if (owner != declared_.enums.end()) {
      for (const EnumMember& member : owner->second) {
        if (name == owner->first + "." + member.name) {
          statement_.replace(i, i, enumMemberAsTuple(owner->first, member));
        }
      }
    }
  }

  const Release runtime_;
  const Declarations& declared_;
  Editor statement_;
  const bool has_unions_;
  const bool has_contexts_;
  std::set<size_t> set_state_classes_;
  bool in_enum_ = false;
  bool sets_state_ = false;
  std::set<std::string> none_attributes_;
  Rewritten result_;
};

} // namespace

std::string storedName(std::string record_name) {
  const size_t at = record_name.rfind(kHookNamespace);
  return at == std::string::npos
      ? record_name
      : record_name.erase(at, sizeof(kHookNamespace) - 1);
}

bool castsToLowPrecision(const std::string& source) {
  if (contains(source, ".autocast.__new__(") &&
      (contains(source, "\"cpu\"") || contains(source, ".cpu.amp."))) {
    return true;
  }
  if (!contains(source, "torch.to(") && !contains(source, "dtype=")) {
    return false;
  }
  for (Statement statement(source); statement.next();) {
    std::vector<size_t> casts; // The open parentheses of calls of `to`.
    for (size_t i = 2; i < statement.tokens().size(); ++i) {
      const uint32_t depth = statement.tokens()[i].depth;
      if (!casts.empty() && depth <= statement.tokens()[casts.back()].depth) {
        casts.pop_back();
      }
      if (statement.is(i - 1, "torch.to")) {
        casts.push_back(i);
      }
      const bool is_dtype = statement.is(i - 2, "dtype") ||
          (!casts.empty() &&
           depth == statement.tokens()[casts.back()].depth + 1);
      if (is_dtype && (statement.is(i, "5") || statement.is(i, "15"))) {
        return true;
      }
    }
  }
  return false;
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
    const Declarations& declarations,
    const UnknownOperators& unknown) {
  return Rewriter(source, runtime, declarations).run(unknown);
}

} // namespace compat
} // namespace jit
} // namespace torch
