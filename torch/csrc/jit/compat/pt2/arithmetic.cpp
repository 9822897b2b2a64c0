#include <torch/csrc/jit/compat/pt2/arithmetic.h>

#include <torch/csrc/jit/compat/format/identify.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {
namespace {

// The widest of the types, and at least `least`.
Type commonType(const std::vector<Value>& operands, Type least) {
  for (const Value& operand : operands) {
    if (operand.type == Type::Float ||
        (operand.type == Type::Int && least == Type::Bool)) {
      least = operand.type;
    }
  }
  return least;
}

Value apply(
    Script& script,
    const std::string& op,
    const std::vector<Value>& operands,
    Type from,
    Type to) {
  std::vector<std::string> arguments;
  arguments.reserve(operands.size());
  for (const Value& operand : operands) {
    arguments.push_back(converted(operand, from));
  }
  return script.share(
      to,
      op == "min" || op == "max" || op == "abs"
          ? "ops.prim." + op + "(" + join(arguments) + ")"
          : call(op, arguments));
}

Value unary(Script& script, const std::string& function, const Value& operand) {
  const Type type = commonType({operand}, Type::Int);
  if (isOneOf(function, {"pos", "trunc", "int", "float", "bool"}) ||
      (type == Type::Int && isOneOf(function, {"floor", "ceil", "round"}))) {
    const Type to = function == "float" ? Type::Float
        : function == "bool"            ? Type::Bool
        : function == "pos"             ? type
                                        : Type::Int;
    return script.share(to, converted(operand, to));
  }
  if (isOneOf(function, {"neg", "abs"})) {
    return apply(script, function, {operand}, type, type);
  }
  if (function == "not") {
    return apply(script, "__not__", {operand}, Type::Bool, Type::Bool);
  }
  if (isOneOf(function, {"floor", "ceil"})) {
    return apply(script, function, {operand}, Type::Float, Type::Int);
  }
  if (function == "round") {
    // Old runtimes round the halves of a number away from zero, and only those
    // of a tensor to even.
    const std::string tensor = call("scalar_tensor", {operand.code, "dtype=7"});
    return script.share(Type::Int, call("Int", {call("round", {tensor})}));
  }
  if (function == "log2") {
    const std::string tensor = call("scalar_tensor", {operand.code, "dtype=7"});
    return script.share(Type::Float, call("Float", {call("log2", {tensor})}));
  }
  return isOneOf(
             function,
             {"sqrt",
              "sin",
              "cos",
              "tan",
              "sinh",
              "cosh",
              "tanh",
              "asin",
              "acos",
              "atan"})
      ? apply(script, function, {operand}, Type::Float, Type::Float)
      : Value();
}

Value binary(
    Script& script,
    const std::string& function,
    const std::vector<Value>& operands) {
  const Type type = commonType(operands, Type::Int);
  if (isOneOf(function, {"add", "sub", "mul", "floordiv", "min", "max"})) {
    return apply(script, function, operands, type, type);
  }
  if (isOneOf(function, {"eq", "ne", "lt", "le", "gt", "ge"})) {
    return apply(script, function, operands, type, Type::Bool);
  }
  if (function == "mod") {
    return apply(script, "remainder", operands, type, type);
  }
  if (function == "truediv") {
    return apply(script, "div", operands, Type::Float, Type::Float);
  }
  if (function == "pow") {
    const Value power =
        apply(script, "pow", operands, Type::Float, Type::Float);
    return type == Type::Float || startsWith(operands[1].code, "-")
        ? power
        : unary(script, "int", power);
  }
  const Type bits = commonType(
      operands, endsWith(function, "shift") ? Type::Int : Type::Bool);
  return isOneOf(function, {"and", "or", "xor", "lshift", "rshift"})
      ? apply(script, "__" + function + "__", operands, bits, bits)
      : Value();
}

} // namespace

bool isNumber(const Value& value) {
  return value.type == Type::Int || value.type == Type::Float ||
      value.type == Type::Bool;
}

std::string converted(const Value& value, Type type) {
  if (value.type == type) {
    return value.code;
  }
  if (value.type == Type::Int && type == Type::Float &&
      !isIdentifier(value.code)) {
    return value.code + "."; // A literal stays one, for the backports to see.
  }
  if ((value.code == "True" || value.code == "False") && type == Type::Int) {
    return value.code == "True" ? "1" : "0";
  }
  return call(
      type == Type::Int ? "Int" : (type == Type::Float ? "Float" : "Bool"),
      {value.code});
}

Value compute(
    Script& script,
    std::string function,
    const std::vector<Value>& operands) {
  const std::string given = function;
  for (const std::string prefix : {"_", "sym_"}) {
    function.erase(0, startsWith(function, prefix) ? prefix.size() : 0);
  }
  if (endsWith(function, "_")) {
    function.pop_back();
  }
  Value result;
  if (std::all_of(operands.begin(), operands.end(), isNumber) &&
      isIdentifier("_" + function)) {
    if (function == "ite" && operands.size() == 3) {
      const Type type = commonType({operands[1], operands[2]}, Type::Bool);
      result = script.share(
          type,
          converted(operands[1], type) + " if " +
              converted(operands[0], Type::Bool) + " else " +
              converted(operands[2], type));
    } else if (operands.size() == 1) {
      result = unary(script, function, operands[0]);
    } else if (operands.size() == 2) {
      result = binary(script, function, operands);
    }
  }
  if (result.type == Type::None) {
    throw Unsupported(
        "the model calls " + excerpt(given) +
        ", which has no translation. Export it without that.");
  }
  return result;
}

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
