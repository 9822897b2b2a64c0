#include <torch/csrc/jit/compat/pt2/arithmetic.h>

#include <torch/csrc/jit/compat/format/identify.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <algorithm>
#include <cmath>
#include <locale>
#include <sstream>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {
namespace {

// Each is a little below a power of two, to leave room for rounding.
constexpr double kIntegerLimit = 9.2e18;
constexpr double kRemainderLimit = 4.6e18;
// For a product of different sizes. No machine has the memory for a tensor of
// so many elements.
constexpr auto kSizeLimit = static_cast<double>(int64_t{1} << 44);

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

bool isNumberLiteral(const Value& number) {
  return std::isfinite(magnitudeOfLiteral(number));
}

bool isPositiveLiteral(const Value& number) {
  return isNumberLiteral(number) && !startsWith(number.code, "-") &&
      magnitudeOfLiteral(number) > 0;
}

Bound boundOf(const Value& number) {
  if (number.type == Type::Bool) {
    return {1};
  }
  return isNumberLiteral(number) && number.estimate.empty()
      ? Bound{magnitudeOfLiteral(number)}
      : number.bound;
}

Bound boundOfSum(const Bound& a, Bound b) {
  b.factor += a.factor;
  b.sizes.insert(b.sizes.end(), a.sizes.begin(), a.sizes.end());
  std::sort(b.sizes.begin(), b.sizes.end());
  b.sizes.erase(std::unique(b.sizes.begin(), b.sizes.end()), b.sizes.end());
  return b;
}

// Of a sum, a difference or a product.
Bound boundOf(const std::string& function, const Value& a, const Value& b) {
  const Bound first = boundOf(a);
  const Bound second = boundOf(b);
  Bound result = boundOfSum(first, second);
  if (function == "mul" && std::isfinite(result.factor)) {
    const bool has_square =
        result.sizes.size() < first.sizes.size() + second.sizes.size();
    return has_square ? Bound()
                      : Bound{first.factor * second.factor, result.sizes};
  }
  return result;
}

// For a divisor that is an integer or a literal, and a result that is rounded.
Bound boundOfQuotient(const Value& a, const Value& b) {
  Bound result = boundOf(a);
  if (isPositiveLiteral(b)) {
    result.factor = result.factor / magnitudeOfLiteral(b) + 1;
  }
  return result;
}

Value bounded(Value value, Bound bound) {
  constexpr size_t kMostSizes = 8;
  value.bound = bound.sizes.size() > kMostSizes ? Bound() : std::move(bound);
  return value;
}

class Arithmetic {
 public:
  explicit Arithmetic(Script& script) : script_(script) {}

  Value unary(const std::string& function, const Value& given) {
    const Type type = commonType({given}, Type::Int);
    if (function == "neg" && type == Type::Int) {
      return ofIntegers("mul", given, {Type::Int, "-1"});
    }
    const Value operand = exact(script_, given);
    const bool rounds = isOneOf(function, {"floor", "ceil", "round"});
    if (rounds || isOneOf(function, {"trunc", "int"})) {
      return type == Type::Int ? as(Type::Int, operand)
                               : toInteger(function, operand);
    }
    if (isOneOf(function, {"pos", "float", "bool"})) {
      return as(
          function == "pos" ? type
                            : (function == "bool" ? Type::Bool : Type::Float),
          operand);
    }
    if (function == "not") {
      return apply("__not__", {operand}, Type::Bool, Type::Bool);
    }
    if (function == "abs" && type == Type::Int) {
      return apply(
          "max", {operand, exact(script_, unary("neg", operand))}, type, type);
    }
    if (isOneOf(function, {"neg", "abs"})) {
      return bounded(apply(function, {operand}, type, type), boundOf(operand));
    }
    return elementary(function, operand);
  }

  Value binary(const std::string& function, const Value& a, const Value& b) {
    const Type type = commonType({a, b}, Type::Int);
    if (type == Type::Int && isOneOf(function, {"add", "sub", "mul"})) {
      return ofIntegers(function, a, b);
    }
    if (isOneOf(function, {"eq", "ne", "lt", "le", "gt", "ge"})) {
      return compare(function, a, b);
    }
    return ofExact(function, exact(script_, a), exact(script_, b));
  }

  Value choose(const Value& condition, const Value& a, const Value& b) {
    const Type type = commonType({a, b}, Type::Bool);
    const std::string first = converted(exact(script_, a), type);
    const std::string second = converted(exact(script_, b), type);
    return script_.share(
        type,
        first + " if " + converted(exact(script_, condition), Type::Bool) +
            " else " + second);
  }

 private:
  // Whether an int64 holds it. If so, the script checks the sizes of its bound.
  bool fits(const Value& number) {
    const Bound bound = boundOf(number);
    if (bound.factor * (bound.sizes.empty() ? 1 : kSizeLimit) > kIntegerLimit) {
      return false;
    }
    Value product;
    for (const std::string& size : bound.sizes) {
      const Value factor = apply(
          "max",
          {{Type::Int, size}, {Type::Int, "1"}},
          Type::Float,
          Type::Float);
      product = product.type == Type::None
          ? factor
          : apply("mul", {product, factor}, Type::Float, Type::Float);
    }
    if (!bound.sizes.empty()) {
      script_.requireOnce(
          call("lt", {product.code, floatLiteral(kSizeLimit)}),
          "the model computes with sizes that are too large for any tensor "
          "with elements.");
    }
    return true;
  }

  Value as(Type type, const Value& number) {
    return number.type == type
        ? number
        : bounded(
              script_.share(type, converted(number, type)), boundOf(number));
  }

  Value apply(
      const std::string& op,
      const std::vector<Value>& operands,
      Type from,
      Type to) {
    std::vector<std::string> arguments;
    arguments.reserve(operands.size());
    for (const Value& operand : operands) {
      arguments.push_back(converted(operand, from));
    }
    return script_.share(
        to,
        isOneOf(op, {"min", "max", "abs"})
            ? "ops.prim." + op + "(" + join(arguments) + ")"
            : call(op, arguments));
  }

  Value callHelper(
      const std::string& name,
      const std::vector<std::string>& arguments,
      Type result) {
    return script_.share(result, helper(name, arguments));
  }

  Value estimateOf(const Value& integer) {
    return integer.estimate.empty() ? as(Type::Float, integer)
                                    : Value{Type::Float, integer.estimate};
  }

  // Adds, subtracts or multiplies.
  Value ofIntegers(const std::string& function, const Value& a, Value b) {
    // The errors of two estimates could exceed their difference.
    if (function != "mul" && !a.estimate.empty()) {
      b = exact(script_, b);
    }
    Value result = bounded(
        apply(function, {a, b}, Type::Int, Type::Int), boundOf(function, a, b));
    if (!a.estimate.empty() || !b.estimate.empty() || !fits(result)) {
      result.estimate = apply(
                            function,
                            {estimateOf(a), estimateOf(b)},
                            Type::Float,
                            Type::Float)
                            .code;
    }
    return result;
  }

  Value compare(const std::string& function, const Value& a, const Value& b) {
    const Type type = commonType({a, b}, Type::Int);
    if (type == Type::Float || (a.estimate.empty() && b.estimate.empty())) {
      return apply(
          function, {exact(script_, a), exact(script_, b)}, type, Type::Bool);
    }
    const bool is_first = !a.estimate.empty();
    const Value& large = is_first ? a : b;
    const Value order = callHelper(
        "integer_order",
        {large.code,
         large.estimate,
         converted(exact(script_, is_first ? b : a), type)},
        type);
    const Value zero = {type, "0"};
    return apply(
        function,
        {is_first ? order : zero, is_first ? zero : order},
        type,
        Type::Bool);
  }

  Value ofExact(const std::string& function, const Value& a, const Value& b) {
    const Type type = commonType({a, b}, Type::Int);
    if (isOneOf(function, {"add", "sub", "mul"})) {
      return bounded(
          apply(function, {a, b}, type, type), boundOf(function, a, b));
    }
    if (isOneOf(function, {"min", "max"})) {
      // At a tie or beside NaN, Python gives the first and TorchScript the
      // last.
      return bounded(apply(function, {b, a}, type, type), boundOf("add", a, b));
    }
    if (isOneOf(function, {"truediv", "floordiv", "mod"})) {
      return divide(function, a, b);
    }
    if (function == "pow") {
      return power(a, b);
    }
    if (function == "round" && a.type == Type::Float && b.type == Type::Int) {
      return callHelper("rounded_to_digits", {a.code, b.code}, Type::Float);
    }
    return type == Type::Int ? ofBits(function, a, b) : Value();
  }

  Value ofBits(const std::string& function, const Value& a, const Value& b) {
    if (function == "lshift") {
      return ofIntegers("mul", a, integerPower({Type::Int, "2"}, b));
    }
    if (function == "rshift") {
      return callHelper(
          "shifted_right",
          {converted(a, Type::Int), converted(b, Type::Int)},
          Type::Int);
    }
    const Type type = commonType({a, b}, Type::Bool);
    return isOneOf(function, {"and", "or", "xor"})
        ? apply("__" + function + "__", {a, b}, type, type)
        : Value();
  }

  Value divide(const std::string& function, const Value& a, const Value& b) {
    const Type type = commonType({a, b}, Type::Int);
    if (!isPositiveLiteral(b)) {
      script_.requireOnce(
          call("ne", {converted(b, type), type == Type::Int ? "0" : "0."}),
          "with these inputs, the model or a check of its sizes divides by "
          "zero.");
    }
    if (function == "truediv") {
      const Value quotient = apply("div", {a, b}, Type::Float, Type::Float);
      return b.type == Type::Int || isPositiveLiteral(b)
          ? bounded(quotient, boundOfQuotient(a, b))
          : quotient;
    }
    if (type == Type::Float) {
      return callHelper(
          function == "mod" ? "float_remainder" : "float_quotient",
          {converted(a, type), converted(b, type)},
          type);
    }
    if (function == "floordiv") {
      return integerQuotient(a, b);
    }
    // The runtime's remainder overflows for a large divisor, and ends the
    // process for 0, even where the optimizer only tries to fold it.
    if (isPositiveLiteral(b) && magnitudeOfLiteral(b) < kRemainderLimit) {
      return bounded(apply("remainder", {a, b}, type, type), boundOf(b));
    }
    const Value multiple = apply("mul", {integerQuotient(a, b), b}, type, type);
    return bounded(apply("sub", {a, multiple}, type, type), boundOf(b));
  }

  Value integerQuotient(const Value& a, const Value& b) {
    // The processor traps on the lowest integer divided by -1.
    if (!isPositiveLiteral(b) && !fits(a)) {
      const std::string lowest =
          std::to_string(std::numeric_limits<int64_t>::min());
      script_.requireOnce(
          call(
              "__or__",
              {call("ne", {a.code, lowest}),
               call("ne", {converted(b, Type::Int), "-1"})}),
          "a quotient that the model computes does not fit 64 bits.");
    }
    return bounded(
        apply("floordiv", {a, b}, Type::Int, Type::Int), boundOfQuotient(a, b));
  }

  Value power(const Value& base, const Value& exponent) {
    if (commonType({base, exponent}, Type::Int) == Type::Float ||
        startsWith(exponent.code, "-")) {
      return defined(
          apply("pow", {base, exponent}, Type::Float, Type::Float),
          base,
          exponent);
    }
    return exponent.code == "2" ? ofIntegers("mul", base, base)
                                : integerPower(base, exponent);
  }

  Value integerPower(const Value& base, const Value& exponent) {
    Value result = callHelper(
        "lowest_bits_of_power",
        {converted(base, Type::Int), converted(exponent, Type::Int)},
        Type::Int);
    result.estimate =
        apply("pow", {base, exponent}, Type::Float, Type::Float).code;
    return result;
  }

  Value toInteger(const std::string& function, Value number) {
    const Bound bound = boundOfSum(boundOf(number), {1});
    if (!fits(number)) {
      number = callHelper("within_64_bits", {number.code}, Type::Float);
    }
    return bounded(
        function == "round"
            ? callHelper("nearest_integer", {number.code, "0."}, Type::Int)
            : apply(
                  isOneOf(function, {"floor", "ceil"}) ? function : "Int",
                  {number},
                  Type::Float,
                  Type::Int),
        bound);
  }

  Value elementary(const std::string& function, const Value& operand) {
    if (function == "log2") {
      // TorchScript has it only for tensors.
      const std::string tensor =
          "ops.prim.NumToTensor(" + converted(operand, Type::Float) + ")";
      return defined(
          {Type::Float, call("Float", {call("log2", {tensor})})},
          operand,
          operand);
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
        ? defined(
              apply(function, {operand}, Type::Float, Type::Float),
              operand,
              operand)
        : Value();
  }

  Value defined(const Value& result, const Value& a, const Value& b) {
    return callHelper(
        "defined_number",
        {result.code, converted(a, Type::Float), converted(b, Type::Float)},
        Type::Float);
  }

  Script& script_;
};

} // namespace

bool isNumber(const Value& value) {
  return value.type == Type::Int || value.type == Type::Float ||
      value.type == Type::Bool;
}

double magnitudeOfLiteral(const Value& number) {
  double parsed = std::numeric_limits<double>::infinity();
  if (isDigit(number.code[startsWith(number.code, "-") ? 1 : 0])) {
    std::istringstream stream(number.code);
    stream.imbue(std::locale::classic());
    stream >> parsed;
  }
  return std::fabs(parsed);
}

Value asSize(Value integer) {
  integer.bound = {1, {integer.code}};
  return integer;
}

Value exact(Script& script, const Value& value) {
  return value.estimate.empty()
      ? value
      : bounded(
            script.share(
                Type::Int,
                helper("exact_integer", {value.code, value.estimate})),
            boundOf(value));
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
  if (std::all_of(operands.begin(), operands.end(), isNumber)) {
    Arithmetic arithmetic(script);
    if (function == "ite" && operands.size() == 3) {
      result = arithmetic.choose(operands[0], operands[1], operands[2]);
    } else if (operands.size() == 1) {
      result = arithmetic.unary(function, operands[0]);
    } else if (operands.size() == 2) {
      result = arithmetic.binary(function, operands[0], operands[1]);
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
