#include <torch/csrc/jit/compat/specialize/premises.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

// Objects can refer to each other in a circle.
constexpr int kDeepestContainer = 8;

DtypeSet dtypesDownTo(const IValue& value, int depth) {
  if (value.isTensor()) {
    return value.toTensor().defined() ? factsOfTensor(value.toTensor()).dtypes
                                      : 0;
  }
  DtypeSet dtypes = depth == 0 || value.isFuture() ? kAnyDtype : 0;
  const auto add = [&](const IValue& part) {
    dtypes |= dtypes == kAnyDtype ? 0 : dtypesDownTo(part, depth - 1);
  };
  const auto add_all = [&](const auto& parts) {
    std::for_each(parts.begin(), parts.end(), add);
  };
  if (value.isTuple()) {
    add_all(value.toTuple()->elements());
  } else if (value.isObject()) {
    add_all(value.toObjectRef().slots());
  } else if (value.isList() && mayHoldTensors(value.toList().elementType())) {
    add_all(value.toListRef());
  } else if (value.isGenericDict() && mayHoldTensors(value.type())) {
    for (const auto& entry : value.toGenericDict()) {
      add(entry.key());
      add(entry.value());
    }
  }
  return dtypes;
}

bool tensorFits(const Premise& premise, const at::Tensor& tensor) {
  if (premise.tensor) {
    const TensorFacts& assumed = *premise.tensor;
    const TensorFacts joined = assumed.orElse(factsOfTensor(tensor));
    if (joined.dtypes != assumed.dtypes || joined.device != assumed.device ||
        joined.least_rank != assumed.least_rank ||
        joined.most_rank != assumed.most_rank) {
      return false;
    }
  }
  return (!premise.sizes ||
          (isDense(tensor) && tensor.sizes().equals(*premise.sizes))) &&
      (!premise.is_contiguous ||
       (isDense(tensor) && tensor.is_contiguous() == *premise.is_contiguous));
}

} // namespace

constexpr size_t Premise::kArgument;

bool Premises::holdFor(at::ArrayRef<IValue> arguments) const {
  std::vector<const IValue*> found;
  found.reserve(values.size());
  for (const Premise& premise : values) {
    const IValue& value = premise.owner == Premise::kArgument
        ? arguments[premise.slot]
        : found[premise.owner]->toObjectRef().getSlot(premise.slot);
    found.push_back(&value);
    if ((premise.is_none &&
         (value.isNone() != *premise.is_none ||
          (value.isTensor() && !value.toTensor().defined()))) ||
        (premise.flag &&
         !(value.isBool() && value.toBool() == *premise.flag)) ||
        (premise.is_container && contained != kAnyDtype &&
         !isWithin(dtypesIn(value), contained)) ||
        (value.isTensor() && !tensorFits(premise, value.toTensor()))) {
      return false;
    }
  }
  return true;
}

TensorFacts factsOfTensor(const at::Tensor& tensor) {
  TensorFacts facts;
  if (!tensor.defined()) {
    return facts;
  }
  facts.dtypes = setOf(static_cast<int64_t>(tensor.scalar_type()));
  if (tensor.is_cuda() || tensor.device().is_cpu()) {
    facts.device = tensor.is_cuda() ? DeviceKind::Gpu : DeviceKind::Cpu;
  }
  const auto rank = static_cast<int>(tensor.dim());
  facts.setRank(rank, rank);
  return facts;
}

bool isDense(const at::Tensor& tensor) {
#if LIBTORCH_HAS_NESTED_TENSORS
  if (tensor.defined() && tensor.is_nested()) {
    return false;
  }
#endif
  return tensor.defined() && tensor.layout() == at::kStrided;
}

bool mayHoldTensors(const TypePtr& type) {
  const TypeKind kind = type->kind();
  const auto parts = type->containedTypes();
  return kind == TensorType::Kind || kind == AnyType::Kind ||
      kind == ClassType::Kind || kind == InterfaceType::Kind ||
      std::any_of(parts.begin(), parts.end(), mayHoldTensors);
}

DtypeSet dtypesIn(const IValue& value) {
  return dtypesDownTo(value, kDeepestContainer);
}

} // namespace compat
} // namespace jit
} // namespace torch
