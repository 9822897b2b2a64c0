#include <torch/csrc/jit/compat/pt2/scalars.h>

#include <torch/csrc/jit/compat/pt2/arithmetic.h>
#include <torch/csrc/jit/compat/pt2/dtypes.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <cmath>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {
namespace {

enum class Family { Other, Product, Sum, Remainder, Comparison, Bitwise };

// "and" for "__iand__", and "mul" for "mul_".
Family familyOf(std::string name) {
  name.erase(name.find_last_not_of('_') + 1);
  name.erase(0, startsWith(name, "__i") ? 3 : name.find_first_not_of('_'));
  if (isOneOf(
          name,
          {"mul",
           "multiply",
           "div",
           "divide",
           "true_divide",
           "floor_divide"})) {
    return Family::Product;
  }
  if (isOneOf(name, {"add", "sub", "subtract", "rsub"})) {
    return Family::Sum;
  }
  if (isOneOf(name, {"remainder", "fmod"})) {
    return Family::Remainder;
  }
  if (isOneOf(name, {"eq", "ne", "lt", "le", "gt", "ge", "not_equal"}) ||
      startsWith(name, "less") || startsWith(name, "greater")) {
    return Family::Comparison;
  }
  return isOneOf(
             name,
             {"and", "or", "xor", "bitwise_and", "bitwise_or", "bitwise_xor"})
      ? Family::Bitwise
      : Family::Other;
}

// Whether half holds it to within a rounding.
bool isInRangeOfHalf(const Value& number) {
  constexpr double kLeast = 6.2e-5;
  constexpr double kMost = 65504;
  const double magnitude = magnitudeOfLiteral(number);
  return magnitude == 0 || (magnitude > kLeast && magnitude <= kMost) ||
      isOneOf(number.code, {"inf", "-inf", "nan"});
}

// Whether half or bfloat16 holds it as it is.
bool isExactIn(int dtype, const Value& number) {
  const double magnitude = magnitudeOfLiteral(number);
  int exponent = 0;
  const double digits =
      std::ldexp(std::frexp(magnitude, &exponent), dtype == kFloat16 ? 11 : 8);
  return digits == std::floor(digits) &&
      (isInRangeOfHalf(number) ||
       (dtype == kBFloat16 && std::isfinite(magnitude)));
}

bool mayWrap(const Value& number, const Dtype& dtype) {
  const bool is_signed = dtype.kind == 'i';
  const int bits = static_cast<int>(8 * dtype.size) - (is_signed ? 1 : 0);
  return number.type == Type::Int && dtype.number < kInt64 &&
      (magnitudeOfLiteral(number) >= std::ldexp(1, bits) ||
       (!is_signed && startsWith(number.code, "-")));
}

bool isFloating(int dtype) {
  return isLowPrecision(dtype) || dtype == kFloat32 || dtype == kFloat64;
}

// Products and quotients take the number in float32. On a GPU sums do too, and
// so does a number that comes first.
bool staysInFloat32(Family family, bool is_second, const TensorMeta& tensor) {
  return tensor.device == "cpu"
      ? family == Family::Product && is_second
      : family == Family::Product || family == Family::Sum;
}

// The tensor may be in half when the model runs, though it was exported in
// float32. Only `mul_` of a number then goes wrong on every runtime.
bool needsFloat32(const Target& target, const Value& number, int dtype) {
  if (isOneOf(target.name, {"mul_", "multiply_"})) {
    return isLowPrecision(dtype) ? !isExactIn(dtype, number)
                                 : !isInRangeOfHalf(number);
  }
  return dtype == kFloat16 && !isInRangeOfHalf(number);
}

// An old runtime computes in float32, and would not round the number. In a sum
// that shows only if it overflows.
bool needsRounding(Family family, const Value& number, int dtype) {
  return family == Family::Sum
      ? dtype == kFloat16 && magnitudeOfLiteral(number) > 1 &&
          !isInRangeOfHalf(number)
      : isLowPrecision(dtype) && !isExactIn(dtype, number);
}

// Decomposing `where(mask, x, -1e9)` makes a tensor of the number. Old runtimes
// raise where it is infinite in half.
bool overflowsHalf(const Node& node, const Value& number) {
  constexpr double kRoundsToInfinity = 65520;
  const Argument* dtype = inputNamed(node, "dtype");
  const double magnitude = magnitudeOfLiteral(number);
  return dtype != nullptr && dtype->integer == kFloat16 &&
      std::isfinite(magnitude) && magnitude >= kRoundsToInfinity;
}

} // namespace

ScalarOperand scalarOperand(
    const Scope& scope,
    const Node& node,
    const Target& target,
    const std::string& name,
    const Value& number) {
  if (target.op() == "aten::scalar_tensor" && overflowsHalf(node, number)) {
    return {startsWith(number.code, "-") ? "-inf" : "inf"};
  }
  const bool is_second = name == "other";
  const Argument* beside = inputNamed(node, is_second ? "self" : "other");
  const Family family = familyOf(target.name);
  if (target.space != "aten" || family == Family::Other ||
      (!is_second && name != "self") || beside == nullptr ||
      beside->type != Type::Tensor || node.outputs.empty()) {
    return {};
  }
  const std::string tensor = scope.valueOf(*beside).code;
  const TensorMeta& meta = metaIn(scope.graph, beside->name);
  const int dtype = meta.dtype;
  if (!meta.is_strided) {
    return {};
  }
  if (number.type == Type::Bool) {
    const std::string device = "ops.prim.device(" + tensor + ")";
    return {helper("as_operand", {number.code, std::to_string(kBool), device})};
  }
  if (isFloating(dtype) && staysInFloat32(family, is_second, meta)) {
    if (is_second ? !needsFloat32(target, number, dtype)
                  : !isLowPrecision(dtype)) {
      return {};
    }
    return {
        helper("number_in_float32", {number.code, tensor}),
        "ops.prim.dtype(" + tensor + ")"};
  }
  const int result = metaIn(scope.graph, node.outputs[0].name).dtype;
  const bool keeps_dtype = result == dtype || family == Family::Comparison;
  return keeps_dtype &&
          (needsRounding(family, number, dtype) ||
           (mayWrap(number, dtypeNumbered(dtype)) &&
            (family != Family::Sum || !is_second)))
      ? ScalarOperand{helper("number_in_dtype_of", {number.code, tensor})}
      : ScalarOperand();
}

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
