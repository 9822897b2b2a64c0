#include <torch/csrc/jit/compat/convert/retarget.h>

#include <torch/csrc/jit/compat/convert/module_values.h>
#include <torch/csrc/jit/compat/tables/dtypes.h>

#include <ATen/Functions.h>
#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <limits>
#include <set>

namespace torch {
namespace jit {
namespace compat {
namespace {

at::Tensor wholeStorageOf(const at::Tensor& tensor) {
  return at::empty({0}, tensor.options()).set_(tensor.storage());
}

// Masks hold the lowest number of their dtype, and get the new dtype's.
at::Tensor convertValues(
    const at::Tensor& values,
    c10::ScalarType dtype,
    const std::string& name) {
  const at::Tensor wide =
      values.element_size() < 4 ? values.to(at::kFloat) : values;
  if (values.dtype().itemsize() < c10::elementSize(dtype) ||
      wide.numel() == 0) {
    return wide.to(dtype);
  }
  const double largest = dtype == at::kHalf
      ? static_cast<double>(std::numeric_limits<c10::Half>::max())
      : std::numeric_limits<float>::max();
  const at::Tensor sizes = wide.abs();
  const at::Tensor too_large =
      sizes.gt(largest).logical_and_(at::isfinite(sizes));
  const at::Tensor beyond = sizes.masked_select(too_large);
  if (beyond.numel() == 0) {
    return wide.to(dtype);
  }
  const auto smallest = beyond.min().item<double>();
  if (smallest < std::numeric_limits<c10::BFloat16>::max()) {
    throw std::runtime_error(
        (name.empty() ? "a constant of the code" : name) + " holds " +
        c10::str(smallest) +
        ", which is too large for the new dtype. Use --dtype float32, or leave"
        " the option out.");
  }
  return at::where(too_large, wide.clamp(-largest, largest), wide).to(dtype);
}

// What a model from a GPU keeps on the CPU is there for a reason, so it stays.
// Returns whether the model is from one.
bool moveNamedDevices(
    const Module& module,
    const c10::Device& target,
    bool is_from_gpu) {
  changeDevices(module, [&](c10::Device device) {
    is_from_gpu |= device.is_cuda();
    return device;
  });
  changeDevices(module, [&](c10::Device device) {
    return device.is_cuda() || (device.is_cpu() && !is_from_gpu) ? target
                                                                 : device;
  });
  return is_from_gpu;
}

} // namespace

// Storage by storage, so that tied weights and views stay what they are.
void convertWeights(
    const Module& module,
    const ConvertOptions& options,
    DeviceTags& tags) {
  const at::NoGradGuard no_grad;
  const auto type_named = [](const std::string& name) {
    return static_cast<at::ScalarType>(findDtype(name)->number);
  };
  const std::vector<at::ScalarType> old = fmap(options.old_dtypes, type_named);
  std::map<const void*, std::vector<ModuleTensor>> by_storage;
  for (const ModuleTensor& each : tensorsOf(module)) {
    if (!each.isNumber() &&
        std::count(old.begin(), old.end(), each.tensor.scalar_type()) > 0) {
      by_storage[each.tensor.storage().unsafeGetStorageImpl()].push_back(each);
    }
  }
  for (const auto& group : by_storage) {
    const ModuleTensor& first = group.second[0];
    const at::Tensor before = wholeStorageOf(first.tensor);
    const at::Tensor after =
        convertValues(before, type_named(options.dtype), first.name);
    tags.recordReplaced(before.data_ptr(), after.data_ptr(), after.nbytes());
    for (const ModuleTensor& each : group.second) {
      const at::Tensor& tensor = each.tensor;
      tensor.set_data(after.as_strided(
          tensor.sizes(), tensor.strides(), tensor.storage_offset()));
    }
  }
}

void moveToDevice(
    const Module& module,
    const c10::Device& target,
    DeviceTags& tags) {
  const std::vector<std::string> stored = tags.devices();
  const bool is_from_gpu = moveNamedDevices(
      module,
      target,
      std::any_of(stored.begin(), stored.end(), [](const std::string& name) {
        return name != "cpu";
      }));
  std::set<const void*> numbers;
  for (const ModuleTensor& each : tensorsOf(module)) {
    if (each.isNumber()) {
      numbers.insert(each.tensor.storage().data());
    }
  }
  tags.moveTo(target.str(), [&](const void* address) {
    return is_from_gpu || numbers.count(address) > 0;
  });
}

void replaceDevices(const Module& module, const std::string& device) {
  moveNamedDevices(module, c10::Device(device), /*is_from_gpu=*/false);
}

} // namespace compat
} // namespace jit
} // namespace torch
