#include <torch/csrc/jit/compat/loader/type_names.h>

#include <torch/csrc/jit/compat/ops/missing_types.h>
#include <torch/csrc/jit/compat/support/settings.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

void noteType(
    const char* name,
    const std::string& detail,
    const SourceRange& range) {
  if (const auto context = LoadContext::of(range)) {
    context->note(Finding::Kind::MissingFeature, name, detail, range);
  } else {
    log(name + (": " + detail));
  }
}

// The classes of an archive are compiled while its pickles are read.
thread_local int pickles_being_read = 0;

// The nearest type that holds all the members. Exported code narrows a union
// with isinstance and unchecked_cast, which work on Any as well. None has to
// show in the type, or `x is None` would be compiled as false.
TypePtr joinUnion(std::vector<TypePtr> members) {
  bool has_none = false;
  std::vector<TypePtr> others;
  for (TypePtr& member : members) {
    if (const auto optional = member->cast<OptionalType>()) {
      has_none = true;
      member = optional->getElementType();
    }
    if (member->kind() == NoneType::Kind) {
      has_none = true;
    } else {
      others.push_back(member);
    }
  }
  if (others.empty()) {
    return NoneType::get();
  }

  TypePtr joined = AnyType::get();
  for (const TypePtr& candidate : {others[0], TypePtr(NumberType::get())}) {
    if (std::all_of(others.begin(), others.end(), [&](const TypePtr& other) {
          return other->isSubtypeOf(candidate);
        })) {
      joined = candidate;
      break;
    }
  }
  return has_none ? TypePtr(OptionalType::create(joined)) : joined;
}

} // namespace

c10::optional<std::string> baseTypeName(
    const ScriptTypeParser* parser,
    const Expr& expr) {
  auto name = stock.base_type_name(parser, expr);
  if (name && *name == "NoneType") {
    noteType("NoneType", "Read as None.", expr.range());
    return std::string("None");
  }
  // No value of the type can arise: whatever makes one raises.
  if (name && *name == "complex") {
    noteType("complex", "Read as float.", expr.range());
    return std::string("float");
  }
  return name;
}

TypePtr subscriptType(
    const ScriptTypeParser* parser,
    const std::string& name,
    const Subscript& expr) {
  const auto items = expr.subscript_exprs();
  if (name == "Union" && !items.empty()) {
    std::vector<TypePtr> members;
    for (const Expr& item : items) {
      members.push_back(parser->parseTypeFromExpr(item));
    }
    TypePtr type = joinUnion(std::move(members));
    noteType("Union", "Read as " + type->annotation_str() + ".", expr.range());
    return type;
  }
  if (runtimeLacks(kEmptyTupleTypeSince) && name == "Tuple" &&
      items.size() == 1 && items[0].kind() == TK_TUPLE_LITERAL &&
      TupleLiteral(items[0]).inputs().empty()) {
    noteType("Tuple[()]", "Read as the empty tuple.", expr.range());
    return TupleType::create(std::vector<TypePtr>());
  }
  if (runtimeLacks(kBoolKeysSince) && name == "Dict" && items.size() == 2 &&
      parser->parseTypeFromExpr(items[0])->kind() == BoolType::Kind) {
    noteType(
        "Dict with bool keys",
        "Its type is read as one with int keys.",
        expr.range());
    return DictType::create(boolKeyType(), parser->parseTypeFromExpr(items[1]));
  }
  return stock.subscript_type(parser, name, expr);
}

AllowAnyInClasses::AllowAnyInClasses() {
  ++pickles_being_read;
}

AllowAnyInClasses::~AllowAnyInClasses() {
  --pickles_being_read;
}

void checkNoAny(
    const c10::Type& owner,
    const char* what,
    const std::string& name,
    const TypePtr& type) {
  if (pickles_being_read == 0) {
    stock.check_no_any(owner, what, name, type);
  }
}

#if LIBTORCH_CRASHES_ON_OPTIONAL_UNIONS
// The constructor of an Optional of a Union calls this to find its element
// type, and the stock function crashes by reading that type.
c10::optional<TypePtr> subtractTypes(
    const c10::UnionType* type,
    std::vector<TypePtr>& unwanted) {
  if (type->kind() != OptionalType::Kind ||
      static_cast<const OptionalType*>(type)->getElementType()) {
    return stock.subtract_types(type, unwanted);
  }
  std::vector<TypePtr> members;
  for (const TypePtr& member : type->c10::UnionType::containedTypes()) {
    if (member->kind() != NoneType::Kind) {
      members.push_back(member);
    }
  }
  return TypePtr(c10::UnionType::create(std::move(members)));
}
#endif

} // namespace compat
} // namespace jit
} // namespace torch
