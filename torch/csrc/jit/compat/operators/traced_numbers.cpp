#include <torch/csrc/jit/compat/operators/traced_numbers.h>

#include <torch/csrc/jit/compat/source/text.h>

#include <torch/csrc/jit/ir/constants.h>

namespace torch {
namespace jit {
namespace compat {

bool isPlaceOfNumber(const Call& call, size_t index) {
  return index == 1 &&
      hasWord("aten::add aten::sub aten::mul aten::div", call.op);
}

bool restoreTracedNumber(const Origin& origin, Call& call) {
  const auto is_other_overload = [](const Call::Argument& argument) {
    return hasWord("out rounding_mode", argument.keyword);
  };
  if (!runtimeIsIn(kOptimisesSlowly) ||
      origin.report.oldest_exporter <= kRuntime || call.arguments.size() < 2 ||
      !isPlaceOfNumber(call, 1) || is_other_overload(call.arguments.back()) ||
      !call.arguments[0].value->type()->isSubtypeOf(TensorType::get())) {
    return false;
  }
  Value*& other = call.arguments[1].value;
  const auto tensor = other->type()->isSubtypeOf(TensorType::get())
      ? constant_as<at::Tensor>(other)
      : c10::nullopt;
  if (!tensor || tensor->dim() > 0 ||
      !(tensor->is_floating_point() ||
        at::isIntegralType(tensor->scalar_type(), /*includeBool=*/false))) {
    return false;
  }
  other = call.graph.insertConstant(tensor->item());
  return true;
}

} // namespace compat
} // namespace jit
} // namespace torch
