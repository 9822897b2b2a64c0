#include <torch/csrc/jit/compat/ops/traced_numbers.h>

#include <torch/csrc/jit/compat/support/text.h>
#include <torch/csrc/jit/compat/tables/operator_facts.h>

#include <torch/csrc/jit/ir/constants.h>

namespace torch {
namespace jit {
namespace compat {

bool isPlaceOfNumber(const Call& call, size_t index) {
  return index == 1 && hasFact(call.op, Fact::Arithmetic);
}

bool restoreTracedNumber(Call& call) {
  const auto is_other_overload = [](const Call::Argument& argument) {
    return isOneOf(argument.keyword, {"out", "rounding_mode"});
  };
  if (!runtimeIsIn(kOptimizesSlowly) || !call.context.isNewer() ||
      call.arguments.size() < 2 || !isPlaceOfNumber(call, 1) ||
      is_other_overload(call.arguments.back()) ||
      !call.arguments[0].value->type()->isSubtypeOf(TensorType::get())) {
    return false;
  }
  Value*& other = call.arguments[1].value;
  const auto tensor = other->type()->isSubtypeOf(TensorType::get())
      ? constant_as<at::Tensor>(other)
      : c10::nullopt;
  if (!tensor || tensor->dim() > 0 || tensor->scalar_type() == at::kBool ||
      (tensor->is_complex() && runtimeLacks(kComplexSince))) {
    return false;
  }
  other = call.graph.insertConstant(tensor->item());
  return true;
}

} // namespace compat
} // namespace jit
} // namespace torch
