#include <torch/csrc/jit/compat/source/result_types.h>

#include <torch/csrc/jit/compat/source/unknown_calls.h>
#include <torch/csrc/jit/compat/support/text.h>
#include <torch/csrc/jit/compat/tables/schemas.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

// Of variables that are followed for one call, and of statements for each.
constexpr int kMostVariables = 32;
constexpr int kMostStatements = 1000;

// "List[int]" for "int[2]?".
std::string annotationOfFormal(const std::string& type) {
  std::string name = type.substr(0, type.find_first_of("[?"));
  if (isOneOf(name, {"ScalarType", "Layout", "MemoryFormat"})) {
    name = "int";
  } else if (name == "Scalar") {
    name = "float";
  } else if (!isOneOf(name, {"int", "float", "bool", "str", "Device"})) {
    name = "Tensor";
  }
  return contains(type, "[") ? "List[" + name + "]" : name;
}

// Of a list, a tuple or a dict with that annotation. Empty for any other.
std::string itemType(const std::string& container, size_t index) {
  const size_t open = container.find('[');
  if (open == std::string::npos) {
    return "";
  }
  const std::vector<std::string> parts =
      splitList(container.substr(open + 1, container.size() - open - 2));
  return parts.empty() ? "" : parts[std::min(index, parts.size() - 1)];
}

// Each method gives an empty string where nothing tells.
class UseReader {
 public:
  explicit UseReader(const std::string& returned) : returned_(returned) {}

  std::string typeOf(const Statement& code, size_t first, size_t last) {
    if (code.is(last + 1, "[")) {
      return "List[Tensor]";
    }
    if (code.tokens()[first].depth > 0) {
      return inBrackets(code, first, last);
    }
    if (first == 0) {
      return code.tokens().size() == last + 1 ? "None" : "";
    }
    if (code.is(0, "return")) {
      return returned_;
    }
    if (code.is(0, "if") || code.is(0, "while")) {
      return "bool";
    }
    return code.is(first - 1, "=") ? ofTargets(code, first - 1) : "";
  }

 private:
  // A list is unpacked with a comma after the last name.
  std::string ofTargets(const Statement& code, size_t equals) {
    if (code.is(1, ":") && equals > 2) {
      return code.text(2, equals - 1);
    }
    if (equals == 1) {
      return ofVariable(code, code.text(0));
    }
    if (!code.is(1, ",")) {
      return "";
    }
    std::vector<std::string> items;
    for (size_t i = 0; i < equals; i += 2) {
      const std::string item = ofVariable(code, code.text(i));
      items.push_back(item.empty() ? "Tensor" : item);
    }
    const bool is_list = code.is(equals - 1, ",") &&
        std::equal(items.begin() + 1, items.end(), items.begin());
    return is_list ? "List[" + items[0] + "]" : "Tuple[" + join(items) + "]";
  }

  std::string ofVariable(Statement code, const std::string& name) {
    if (--variables_left_ < 0) {
      return "";
    }
    for (int i = 0; i < kMostStatements && code.next() && code.indent() > 0 &&
         !code.is(0, "def");
         ++i) {
      for (size_t at = 1; at < code.tokens().size(); ++at) {
        if (code.is(at, name.c_str()) && !code.is(at + 1, "=")) {
          std::string type = typeOf(code, at, at);
          if (!type.empty()) {
            return type;
          }
        }
      }
    }
    return "";
  }

  std::string inBrackets(const Statement& code, size_t first, size_t last) {
    const std::vector<Token>& tokens = code.tokens();
    const uint32_t depth = tokens[first].depth;
    size_t open = first;
    size_t index = 0;
    while (open > 0 && tokens[--open].depth >= depth) {
      index += tokens[open].depth == depth && code.is(open, ",");
    }
    size_t close = last;
    while (close + 1 < tokens.size() && tokens[close].depth >= depth) {
      ++close;
    }
    const bool follows_name = open > 0 &&
        tokens[open - 1].kind == Token::Kind::Name &&
        !isOneOf(code.text(open - 1), {"return", "if", "in"});
    if (follows_name) {
      const std::string keyword =
          code.is(first - 1, "=") ? code.text(first - 2) : "";
      return code.is(open, "[") ? "int"
                                : ofArgument(code, open - 1, index, keyword);
    }
    std::string whole = typeOf(code, open, close);
    if (code.is(open, "(") && open + 1 == first && last + 1 == close) {
      return whole;
    }
    return itemType(
        whole, code.is(open, "{") ? size_t{code.is(first - 1, ":")} : index);
  }

  static std::string ofArgument(
      const Statement& code,
      size_t callee,
      size_t index,
      const std::string& keyword) {
    const std::string op = operatorOf(code.text(callee));
    if (code.is(callee, "range")) {
      return "int";
    }
    if (op == "aten::len") {
      return "List[Tensor]";
    }
    if (op == "aten::__is__" || op == "aten::__isnot__") {
      return "Optional[Tensor]";
    }
    std::vector<std::string> types;
    for (const Schema& schema :
         op.empty() ? std::vector<Schema>() : schemasOf(op)) {
      for (size_t i = 0; i < schema.formals.size(); ++i) {
        const Schema::Formal& formal = schema.formals[i];
        if (keyword.empty() ? i == index && !formal.is_keyword_only
                            : formal.name == keyword) {
          types.push_back(annotationOfFormal(formal.type));
        }
      }
    }
    if (std::count(types.begin(), types.end(), "Tensor") > 0) {
      return "Tensor";
    }
    return types.empty() ? "" : types[0];
  }

  const std::string& returned_;
  int variables_left_ = kMostVariables;
};

} // namespace

std::string typeByUse(
    const Statement& statement,
    size_t first,
    size_t last,
    const std::string& returned) {
  const std::string type = UseReader(returned).typeOf(statement, first, last);
  return type.empty() ? "Tensor" : type;
}

} // namespace compat
} // namespace jit
} // namespace torch
