#include <torch/csrc/jit/compat/ops/replaced_dtypes.h>

#include <torch/csrc/jit/compat/ops/backport_compiler.h>
#include <torch/csrc/jit/compat/support/text.h>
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

bool replaces(const DtypeChange& change, c10::ScalarType dtype) {
  const std::vector<int64_t>& from = change.from;
  return std::count(from.begin(), from.end(), static_cast<int64_t>(dtype)) > 0;
}

// Masks are made of the lowest number that their dtype has, or of one that is
// low enough. The new dtype may have no such number.
double withinRange(const DtypeChange& change, const Call& call, double number) {
  const double largest = change.to == static_cast<int64_t>(at::kHalf)
      ? static_cast<double>(std::numeric_limits<c10::Half>::max())
      : std::numeric_limits<float>::max();
  const auto is_extreme = [&](c10::ScalarType dtype, double extreme) {
    return replaces(change, dtype) && std::fabs(number) == extreme;
  };
  const bool stands_for_infinity =
      is_extreme(at::kBFloat16, std::numeric_limits<c10::BFloat16>::max()) ||
      is_extreme(at::kFloat, std::numeric_limits<float>::max()) ||
      is_extreme(at::kDouble, std::numeric_limits<double>::max()) ||
      (startsWith(call.op, "aten::masked_fill") && std::isfinite(number));
  return stands_for_infinity ? std::max(-largest, std::min(number, largest))
                             : number;
}

// A trace holds a number as a double tensor without dimensions.
Value* emitWithinRange(
    const DtypeChange& change,
    const Call& call,
    Value* value) {
  const IValue constant = toIValue(value).value_or(IValue());
  const bool is_wrapped = constant.isTensor() &&
      constant.toTensor().dim() == 0 &&
      constant.toTensor().scalar_type() == at::kDouble;
  if (!is_wrapped && !constant.isDouble()) {
    return value;
  }
  const double given =
      is_wrapped ? constant.toTensor().item<double>() : constant.toDouble();
  const double number = withinRange(change, call, given);
  if (number == given || std::isnan(given)) {
    return value;
  }
  return call.graph.insertConstant(
      is_wrapped ? IValue(at::scalar_tensor(number, at::kDouble))
                 : IValue(number));
}

bool givesFloat32(const Call& call) {
  return hasFact(call.op, Fact::Float32ByDefault) &&
      (call.op != "aten::full" ||
       call.arguments.at(1).value->type()->kind() == FloatType::Kind);
}

} // namespace

Value* emitReplacedDtype(const Call& site, Value* dtype) {
  const auto& change = site.context.options.dtype_change;
  if (!change || dtype->node()->kind() == prim::dtype ||
      dtype->type()->kind() == NoneType::Kind) {
    return dtype;
  }
  for (const int64_t from : change->from) {
    dtype = emitHelper(
        "replaced_dtype",
        site,
        {dtype,
         site.graph.insertConstant(from),
         site.graph.insertConstant(change->to)});
  }
  return dtype;
}

bool replaceDtypes(Call& call) {
  const auto& change = call.context.options.dtype_change;
  if (!change) {
    return false;
  }
  const std::vector<Binding> bindings = Binding::toNewest(call);
  if (bindings.empty()) {
    return false;
  }
  const Binding& binding = bindings[0];
  const std::vector<Argument>& formals = binding.schema().arguments();
  for (size_t i = 0; i < formals.size(); ++i) {
    // `view(dtype)` reads the bits in another way, and is no cast.
    const bool is_dtype =
        endsWith(formals[i].name(), "dtype") && call.op != "aten::view";
    const bool is_new_default = is_dtype && givesFloat32(call) &&
        replaces(*change, at::kFloat) &&
        binding.type(i, call)->kind() == NoneType::Kind;
    Value* chosen =
        is_new_default ? call.graph.insertConstant(change->to) : nullptr;
    if (binding.isOmitted(i)) {
      if (is_new_default) {
        call.arguments.push_back({chosen, formals[i].name()});
      }
      continue;
    }
    Value*& value = call.arguments[binding.placeOf(i)].value;
    if (is_dtype) {
      value = is_new_default ? chosen : emitReplacedDtype(call, value);
    } else {
      value = emitWithinRange(*change, call, value);
    }
  }
  return true;
}

} // namespace compat
} // namespace jit
} // namespace torch
