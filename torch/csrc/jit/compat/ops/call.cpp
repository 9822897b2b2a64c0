#include <torch/csrc/jit/compat/ops/call.h>

#include <torch/csrc/jit/compat/core/stock.h>
#include <torch/csrc/jit/compat/ops/newest_schemas.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <torch/csrc/jit/frontend/builtin_functions.h>
#include <torch/csrc/jit/ir/constants.h>
#include <torch/csrc/jit/runtime/operator.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

TypePtr withoutOptional(const TypePtr& type) {
  const auto optional = type->cast<OptionalType>();
  return optional ? optional->getElementType() : type;
}

// One number may stand for an `int[2]`.
bool isRepeated(const TypePtr& actual, const Argument& formal) {
  if (!formal.N()) {
    return false;
  }
  const auto list = withoutOptional(formal.type())->cast<ListType>();
  return list && *list->getElementType() == *actual;
}

bool isSameScalar(const IValue& a, const IValue& b) {
  if (a.isInt() && b.isInt()) {
    return a.toInt() == b.toInt();
  }
  if ((a.isInt() || a.isDouble()) && (b.isInt() || b.isDouble())) {
    return a.toScalar().toDouble() == b.toScalar().toDouble();
  }
  return (a.isNone() && b.isNone()) ||
      (a.isBool() && b.isBool() && a.toBool() == b.toBool()) ||
      (a.isString() && b.isString() && a.toStringRef() == b.toStringRef());
}

Binding::AtDefault compare(const Value* value, const IValue& expected) {
  using AtDefault = Binding::AtDefault;
  if (value->type()->kind() == NoneType::Kind) {
    return expected.isNone() ? AtDefault::Yes : AtDefault::No;
  }
  if (expected.isNone() && value->type()->kind() != OptionalType::Kind) {
    return AtDefault::No;
  }
  if (expected.isList() && value->node()->kind() == prim::ListConstruct) {
    const auto items = value->node()->inputs();
    const auto list = expected.toList();
    AtDefault verdict =
        items.size() == list.size() ? AtDefault::Yes : AtDefault::No;
    for (size_t i = 0; i < items.size() && verdict == AtDefault::Yes; ++i) {
      verdict = compare(items[i], list.get(i));
    }
    return verdict;
  }
  const auto constant = toIValue(value);
  if (!constant || constant->isList()) {
    return AtDefault::KnownAtRunTime;
  }
  return isSameScalar(*constant, expected) ? AtDefault::Yes : AtDefault::No;
}

} // namespace

bool fits(
    const TypePtr& actual,
    const Argument& formal,
    c10::TypeEnv& variables) {
  TypePtr expected = formal.type();
  if (expected->hasFreeVariables()) {
    if (!c10::matchTypeVariables(expected, actual, variables).success()) {
      return false;
    }
    expected = c10::tryEvalTypeVariables(expected, variables);
  }
  return expected &&
      (actual->isSubtypeOf(expected) || isRepeated(actual, formal));
}

void Call::split(
    std::vector<NamedValue>& positional,
    std::vector<NamedValue>& keywords) const {
  for (const Argument& argument : arguments) {
    if (argument.keyword.empty()) {
      positional.emplace_back(loc, argument.value);
    } else {
      keywords.emplace_back(loc, argument.keyword, argument.value);
    }
  }
}

Value* Call::emitStock() const {
  std::vector<NamedValue> positional;
  std::vector<NamedValue> keywords;
  split(positional, keywords);
  return stock.emit_call(
      loc,
      graph,
      Symbol::fromQualString(op),
      positional,
      keywords,
      c10::nullopt);
}

constexpr int Binding::kOmitted;

c10::optional<Binding> Binding::of(
    const FunctionSchema& schema,
    const Call& call) {
  Binding binding(schema);
  const auto& given = call.arguments;
  size_t positional = 0;
  size_t keywords = 0;
  for (const Argument& formal : schema.arguments()) {
    int place = kOmitted;
    if (!formal.kwarg_only() && positional < given.size() &&
        given[positional].keyword.empty()) {
      place = static_cast<int>(positional++);
    }
    for (size_t i = positional; i < given.size() && place == kOmitted; ++i) {
      if (given[i].keyword == formal.name()) {
        place = static_cast<int>(i);
        ++keywords;
      }
    }
    if (place == kOmitted
            ? !formal.default_value()
            : !fits(given[place].value->type(), formal, binding.variables_)) {
      return c10::nullopt;
    }
    binding.places_.push_back(place);
  }
  if (positional + keywords < given.size() && !schema.is_vararg()) {
    return c10::nullopt;
  }
  return binding;
}

std::vector<Binding> Binding::toNewest(const Call& call) {
  std::vector<Binding> bindings;
  for (const FunctionSchema& schema : newestSchemas(call.op)) {
    if (auto binding = of(schema, call)) {
      bindings.push_back(std::move(*binding));
      // Its second overload takes a short call too, but pads the signal.
      if (call.op == "aten::stft") {
        break;
      }
    }
  }
  return bindings;
}

TypePtr Binding::type(size_t index, const Call& call) const {
  const Argument& formal = schema_->arguments()[index];
  if (places_[index] == kOmitted) {
    return formal.default_value()->type();
  }
  const TypePtr given = call.arguments[places_[index]].value->type();
  return isRepeated(given, formal) ? TypePtr(ListType::create(given))
                                   : unshapedType(given);
}

Value* Binding::emit(size_t index, const Call& call) const {
  const Argument& formal = schema_->arguments()[index];
  if (places_[index] == kOmitted) {
    // A copy: the constant may be changed in place, and the schema is shared.
    const IValue& value = *formal.default_value();
    return call.graph.insertConstant(
        value.isList() ? IValue(value.toList().copy()) : value, call.loc);
  }
  Value* given = call.arguments[places_[index]].value;
  if (!isRepeated(given->type(), formal)) {
    return given;
  }
  const std::vector<Value*> items(*formal.N(), given);
  return call.graph.insertNode(call.graph.createList(given->type(), items))
      ->output();
}

std::vector<Value*> Binding::emitAll(const Call& call) const {
  std::vector<Value*> values(places_.size());
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = emit(i, call);
  }
  return values;
}

IValue Binding::defaultValue(size_t index) const {
  return schema_->arguments()[index].default_value().value_or(IValue());
}

Binding::AtDefault Binding::atDefault(size_t index, const Call& call) const {
  if (places_[index] == kOmitted) {
    return AtDefault::Yes;
  }
  return compare(call.arguments[places_[index]].value, defaultValue(index));
}

TypePtr Binding::resultType() const {
  c10::TypeEnv variables = variables_;
  std::vector<TypePtr> types;
  for (const Argument& result : schema_->returns()) {
    types.push_back(c10::tryEvalTypeVariables(result.type(), variables));
    if (!types.back()) {
      return nullptr;
    }
  }
  return types.size() == 1 ? types[0]
                           : TypePtr(TupleType::create(std::move(types)));
}

c10::optional<IValue> constantArgument(Value* value) {
  if (value->node()->kind() != prim::ListConstruct) {
    return toIValue(value);
  }
  c10::impl::GenericList list(value->type()->containedTypes()[0]);
  for (Value* item : value->node()->inputs()) {
    const auto constant = constantArgument(item);
    if (!constant) {
      return c10::nullopt;
    }
    list.push_back(*constant);
  }
  return IValue(list);
}

std::string withoutInPlace(const std::string& op) {
  if (startsWith(op, "aten::__i") && endsWith(op, "__")) {
    return "aten::__" + op.substr(9);
  }
  return endsWith(op, "_") && !endsWith(op, "__") ? op.substr(0, op.size() - 1)
                                                  : "";
}

std::string baseNameOf(const std::string& op) {
  const std::string space = "aten::";
  const std::string functional = withoutInPlace(op);
  return startsWith(op, space)
      ? (functional.empty() ? op : functional).substr(space.size())
      : "";
}

std::string baseNameOf(const Node& node) {
  return baseNameOf(node.kind().toQualString());
}

bool isPyTorchOperator(const std::string& op) {
  return startsWith(op, "aten::") || startsWith(op, "prim::") ||
      startsWith(op, "quantized::") || startsWith(op, "prepacked::");
}

bool isTensors(const TypePtr& type) {
  return type->kind() != NoneType::Kind &&
      (type->isSubtypeOf(OptionalType::ofTensor()) ||
       type->isSubtypeOf(ListType::ofTensors()));
}

bool isNative(const Call& call) {
  const Symbol symbol = Symbol::fromQualString(call.op);
  for (const auto& overload : getAllOperatorsFor(symbol)) {
    if (Binding::of(overload->schema(), call)) {
      return true;
    }
  }
  const auto& builtins = getAllBuiltinFunctionsFor(symbol);
  return std::any_of(builtins.begin(), builtins.end(), [&](Function* builtin) {
    return Binding::of(builtin->getSchema(), call).has_value();
  });
}

} // namespace compat
} // namespace jit
} // namespace torch
