#include <torch/csrc/jit/compat/ops/replaced_dtypes.h>

#include <torch/csrc/jit/compat/ops/backport_compiler.h>
#include <torch/csrc/jit/compat/support/text.h>
#include <torch/csrc/jit/compat/tables/dtypes.h>
#include <torch/csrc/jit/compat/tables/operator_facts.h>

#include <ATen/Functions.h>
#include <torch/csrc/jit/ir/constants.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace torch {
namespace jit {
namespace compat {
namespace {

using DtypeChange = LoadOptions::DtypeChange;

constexpr double kLargestHalf = 65504;
// Nobody fills in such a number for its own sake.
constexpr double kStandsForInfinity = 1e9;

bool replaces(const DtypeChange& change, int64_t dtype) {
  return std::count(change.from.begin(), change.from.end(), dtype) > 0;
}

bool keepsFloat32(const DtypeChange& change) {
  return change.to == kFloat16 && replaces(change, kFloat32);
}

Value* emitInteger(const Call& call, int64_t number) {
  return call.graph.insertConstant(number);
}

// `to` if the dtype is `from`, and otherwise the dtype.
Value* emitOtherDtype(
    const Call& call,
    Value* dtype,
    int64_t from,
    int64_t to) {
  const IValue constant = toIValue(dtype).value_or(IValue());
  if (constant.isInt() || from == to) {
    return from != to && constant.toInt() == from ? emitInteger(call, to)
                                                  : dtype;
  }
  return emitHelper(
      "replaced_dtype",
      call,
      {dtype, emitInteger(call, from), emitInteger(call, to)});
}

// An argument that may hold floating tensors, whose dtype matters to the call.
struct FloatOperand {
  size_t place;
  std::string name;
  bool is_written;

  bool isMask() const {
    return isOneOf(name, {"attn_mask", "attn_bias", "mask"});
  }
};

std::vector<FloatOperand> floatOperandsOf(
    const Binding& binding,
    const Call& call) {
  std::vector<FloatOperand> operands;
  const std::vector<Argument>& formals = binding.schema().arguments();
  for (size_t i = 0; i < formals.size(); ++i) {
    const std::string& name = formals[i].name();
    if (binding.isOmitted(i) || !isTensors(formals[i].type()) ||
        isOneOf(name, {"index", "indices", "condition", "batch_sizes"}) ||
        (name == "mask" && contains(call.op, "masked_"))) {
      continue;
    }
    Value* value = call.arguments[binding.placeOf(i)].value;
    const IValue constant = toIValue(value).value_or(IValue());
    const bool is_traced_number = constant.isTensor() &&
        constant.toTensor().dim() == 0 &&
        constant.toTensor().element_size() == 8;
    if (isTensors(value->type()) && !is_traced_number) {
      const auto& alias = formals[i].alias_info();
      operands.push_back({binding.placeOf(i), name, alias && alias->isWrite()});
    }
  }
  return operands;
}

// A list that the code spells out is taken apart, and so needs no loop.
std::vector<Value*> partsOfOperand(Value* value) {
  return value->node()->kind() == prim::ListConstruct
      ? value->node()->inputs().vec()
      : std::vector<Value*>{value};
}

void emitRecast(Call& call, const FloatOperand& operand, Value* dtype) {
  Value*& value = call.arguments[operand.place].value;
  const std::vector<Value*> parts =
      fmap(partsOfOperand(value), [&](Value* part) {
        return emitHelper(
            operand.isMask() ? "recast_mask" : "recast", call, {part, dtype});
      });
  value = value->node()->kind() == prim::ListConstruct
      ? call.graph.insertNode(call.graph.createList(TensorType::get(), parts))
            ->output()
      : parts[0];
}

// Null if there are no operands.
Value* emitAnyHolds(
    const Call& call,
    const std::vector<FloatOperand>& operands,
    int64_t dtype,
    Value* so_far = nullptr) {
  for (const FloatOperand& operand : operands) {
    for (Value* part : partsOfOperand(call.arguments[operand.place].value)) {
      Value* holds =
          emitHelper("holds_dtype", call, {part, emitInteger(call, dtype)});
      so_far = so_far == nullptr
          ? holds
          : call.as("aten::__or__", {{so_far, ""}, {holds, ""}}).emitStock();
    }
  }
  return so_far;
}

// These are what half precision is for.
bool isProduct(const std::string& op) {
  return hasFact(op, Fact::AutocastReduced) ||
      hasFact(op, Fact::EagerAutocastReduced) || contains(op, "attention") ||
      contains(op, "conv") ||
      isOneOf(
             op,
             {"aten::_transformer_encoder_layer_fwd",
              "aten::einsum",
              "aten::gru",
              "aten::lstm",
              "aten::rnn_relu",
              "aten::rnn_tanh"});
}

bool takesMixedDtypes(const std::string& op) {
  const std::string name = baseNameOf(op);
  return hasFact("aten::" + name, Fact::Arithmetic) || endsWith(name, "_as") ||
      startsWith(name, "_foreach_") ||
      isOneOf(name, {"broadcast_tensors", "copy", "result_type", "set", "to"});
}

// Few releases or devices have these in half.
bool lacksHalfKernel(const std::string& op) {
  return contains(op, "fft_") || contains(op, "cdist") ||
      contains(op, "pdist") ||
      isOneOf(op, {"aten::complex", "aten::view_as_complex"}) ||
      hasFact(op, Fact::GivesComplex) ||
      (contains(op, "linalg_") && !contains(op, "norm")) ||
      isOneOf(
             op,
             {"aten::cholesky",
              "aten::cholesky_solve",
              "aten::det",
              "aten::inverse",
              "aten::logdet",

              "aten::pinverse",
              "aten::quantile",
              "aten::slogdet",
              "aten::svd"});
}

void widenOperands(Call& call, const std::vector<FloatOperand>& operands) {
  for (const FloatOperand& operand : operands) {
    if (!operand.is_written) {
      emitRecast(call, operand, emitInteger(call, kFloat32));
    }
  }
}

// Gives all operands one dtype. That is half if one that leads is in half, and
// otherwise float32 if any is.
void reconcileOperands(Call& call, const std::vector<FloatOperand>& operands) {
  const bool are_several = operands.size() > 1 ||
      (operands.size() == 1 &&
       call.arguments[operands[0].place].value->type()->kind() ==
           ListType::Kind);
  if (!are_several || takesMixedDtypes(call.op)) {
    return;
  }
  const auto is_target = [](const FloatOperand& operand) {
    return operand.is_written || startsWith(operand.name, "running_");
  };
  const bool has_target =
      std::any_of(operands.begin(), operands.end(), is_target);
  const bool is_product = isProduct(call.op) && !has_target;
  const std::vector<FloatOperand> leaders =
      c10::filter(operands, [&](const FloatOperand& operand) {
        return is_product ? !operand.isMask() : is_target(operand);
      });
  Value* has_float32 =
      is_product ? nullptr : emitAnyHolds(call, operands, kFloat32);
  Value* in_half = emitAnyHolds(
      call,
      leaders,
      kFloat16,
      has_float32 == nullptr
          ? nullptr
          : call.as("aten::__not__", {{has_float32, ""}}).emitStock());
  if (in_half == nullptr) {
    return;
  }
  Value* dtype = emitHelper(
      "dtype_if",
      call,
      {in_half, emitInteger(call, kFloat16), emitInteger(call, kFloat32)});
  for (const FloatOperand& operand : operands) {
    if (!is_target(operand)) {
      emitRecast(call, operand, dtype);
    }
  }
}

// Decomposing drops a cast to the dtype that a tensor has anyway. The
// translation compares the two dtypes there, and nowhere else.
bool restoreDroppedCast(Call& call) {
  const auto is_dtype = [](const Call::Argument& argument) {
    return argument.value->node()->kind() == prim::dtype;
  };
  if (!call.context.is_pt2 || call.op != "aten::eq" ||
      !std::all_of(call.arguments.begin(), call.arguments.end(), is_dtype)) {
    return false;
  }
  Value*& found = call.arguments.at(0).value;
  Value* cast = callHelper(
      kRestoredCast,
      call,
      {found->node()->input(), call.arguments.at(1).value});
  found = call.as("prim::dtype", {{cast, ""}}).emitStock();
  return true;
}

// A constant of the code, which a trace holds as a tensor without dimensions.
class ConstantNumber {
 public:
  explicit ConstantNumber(Value* value)
      : constant_(toIValue(value).value_or(IValue())) {}

  // NaN for anything else.
  double get() const {
    if (constant_.isTensor()) {
      const at::Tensor tensor = constant_.toTensor();
      const bool is_number = tensor.dim() == 0 &&
          (tensor.scalar_type() == at::kDouble ||
           tensor.scalar_type() == at::kLong);
      return is_number ? tensor.item<double>() : NAN;
    }
    return constant_.isScalar() && !constant_.isBool()
        ? constant_.toScalar().toDouble()
        : NAN;
  }

  // A constant of the same type.
  Value* emitClamped(const Call& call, double largest) const {
    const double number = std::max(-largest, std::min(get(), largest));
    if (constant_.isTensor()) {
      return call.graph.insertConstant(
          at::scalar_tensor(number, constant_.toTensor().scalar_type()));
    }
    return constant_.isInt() ? emitInteger(call, static_cast<int64_t>(number))
                             : call.graph.insertConstant(number);
  }

 private:
  IValue constant_;
};

bool isExtreme(const DtypeChange& change, double size) {
  return (replaces(change, kBFloat16) &&
          size == std::numeric_limits<c10::BFloat16>::max()) ||
      (replaces(change, kFloat32) &&
       size == std::numeric_limits<float>::max()) ||
      (replaces(change, kFloat64) &&
       size == std::numeric_limits<double>::max());
}

// Masks are made of the lowest number that their dtype has, or of one that is
// low enough.
bool standsForInfinity(const Call& call, double number) {
  const bool fills = contains(call.op, "fill") || contains(call.op, "full") ||
      isOneOf(call.op, {"aten::scalar_tensor", "aten::tensor", "aten::where"});
  return isExtreme(*call.context.options.dtype_change, std::fabs(number)) ||
      (fills && std::fabs(number) >= kStandsForInfinity) ||
      (startsWith(call.op, "aten::masked_fill") && number < 0);
}

// The one that the call states, or else that of its first tensor. May be null.
Value* emitDtypeOfResult(
    const Call& call,
    c10::optional<size_t> dtype_place,
    const std::vector<FloatOperand>& operands) {
  if (dtype_place) {
    return call.arguments[*dtype_place].value;
  }
  Value* tensor =
      operands.empty() ? nullptr : call.arguments[operands[0].place].value;
  return tensor != nullptr && tensor->type()->isSubtypeOf(TensorType::get())
      ? call.as("prim::dtype", {{tensor, ""}}).emitStock()
      : nullptr;
}

// A number that is too large for half is computed with in float32, if that may
// be. If it stands for an infinity, a tensor in half gets its own lowest
// number.
void fitNumber(
    Call& call,
    size_t place,
    c10::optional<size_t> dtype_place,
    const std::vector<FloatOperand>& operands) {
  const DtypeChange& change = *call.context.options.dtype_change;
  Value*& value = call.arguments[place].value;
  const ConstantNumber number(value);
  const double size = std::fabs(number.get());
  const bool is_variable = startsWith(call.op, "aten::masked_fill") &&
      value->node()->kind() != prim::Constant &&
      value->type()->kind() == FloatType::Kind;
  if (!is_variable && !(std::isfinite(size) && size > kLargestHalf)) {
    return;
  }
  const bool is_mask = is_variable || standsForInfinity(call, number.get());
  if (is_mask && replaces(change, kFloat64) &&
      size > std::numeric_limits<float>::max()) {
    value = number.emitClamped(call, std::numeric_limits<float>::max());
  }
  const bool widens = keepsFloat32(change) && !is_variable &&
      !isExtreme(change, size) &&
      std::none_of(operands.begin(), operands.end(), [](const auto& operand) {
                        return operand.is_written;
                      });
  if (widens && dtype_place) {
    Value*& dtype = call.arguments[*dtype_place].value;
    dtype = emitOtherDtype(call, dtype, kFloat16, kFloat32);
  } else if (widens) {
    widenOperands(call, operands);
  } else if (is_mask && change.to == kFloat16) {
    if (Value* dtype = emitDtypeOfResult(call, dtype_place, operands)) {
      Value* in_half = is_variable
          ? emitHelper("mask_value_in_half", call, {value})
          : number.emitClamped(call, kLargestHalf);
      value = emitHelper("if_half", call, {dtype, in_half, value});
    }
  }
}

} // namespace

Value* emitReplacedDtype(const Call& site, Value* dtype) {
  const auto& change = site.context.options.dtype_change;
  if (!change || dtype->node()->kind() == prim::dtype ||
      dtype->type()->kind() == NoneType::Kind) {
    return dtype;
  }
  for (const int64_t from : change->from) {
    const bool stays_wide = keepsFloat32(*change) && !isLowPrecision(from);
    dtype =
        emitOtherDtype(site, dtype, from, stays_wide ? kFloat32 : change->to);
  }
  return dtype;
}

bool replaceDtypes(Call& call) {
  const auto& change = call.context.options.dtype_change;
  if (!change) {
    return false;
  }
  if (keepsFloat32(*change) && restoreDroppedCast(call)) {
    return true;
  }
  const std::vector<Binding> bindings = Binding::toNewest(call);
  if (bindings.empty()) {
    return false;
  }
  const Binding& binding = bindings[0];
  const std::vector<Argument>& formals = binding.schema().arguments();
  c10::optional<size_t> dtype_place;
  std::vector<size_t> numbers;
  for (size_t i = 0; i < formals.size(); ++i) {
    if (binding.isOmitted(i)) {
      continue;
    }
    Value*& value = call.arguments[binding.placeOf(i)].value;
    const TypePtr& type = formals[i].type();
    // `view(dtype)` reads the bits in another way, and is no cast.
    if (endsWith(formals[i].name(), "dtype") && call.op != "aten::view") {
      value = emitReplacedDtype(call, value);
      if (!value->mustBeNone()) {
        dtype_place = binding.placeOf(i);
      }
    } else if (
        NumberType::get()->isSubtypeOf(type) ||
        TensorType::get()->isSubtypeOf(type) || call.op == "aten::tensor") {
      numbers.push_back(binding.placeOf(i));
    }
  }
  const std::vector<FloatOperand> operands = floatOperandsOf(binding, call);
  for (const size_t place : numbers) {
    fitNumber(call, place, dtype_place, operands);
  }
  if (keepsFloat32(*change) && lacksHalfKernel(call.op)) {
    widenOperands(call, operands);
  } else if (keepsFloat32(*change)) {
    reconcileOperands(call, operands);
  }
  return true;
}

} // namespace compat
} // namespace jit
} // namespace torch
