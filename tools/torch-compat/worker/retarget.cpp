// `convert --dtype` and `--device`, for what a loaded model holds. The casts in
// its code have been changed during the load.

#include <tools/torch-compat/system/text.h>
#include <tools/torch-compat/worker/holdings.h>
#include <tools/torch-compat/worker/model.h>
#include <tools/torch-compat/worker/values.h>

#include <ATen/Functions.h>
#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <limits>

namespace torch_compat {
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
    throw Failure(
        (name.empty() ? "a constant of the code" : name) + " holds " +
        formatNumber(smallest, 6) +
        ", which is too large for the new dtype. Use --dtype float32, or leave"
        " the option out.");
  }
  return at::where(too_large, wide.clamp(-largest, largest), wide).to(dtype);
}

// Storage by storage, so that tied weights and views stay what they are.
void convertWeights(Model& model, const Request& request) {
  const at::NoGradGuard no_grad;
  const c10::ScalarType dtype = scalarTypeNamed(request.new_dtype);
  std::map<const void*, std::vector<HeldTensor>> by_storage;
  for (const HeldTensor& held : tensorsOf(model.module)) {
    const auto is_its = [&](const std::string& name) {
      return scalarTypeNamed(name) == held.tensor.scalar_type();
    };
    const std::vector<std::string>& old = request.old_dtypes;
    if (!held.isNumber() && std::any_of(old.begin(), old.end(), is_its)) {
      by_storage[held.tensor.storage().unsafeGetStorageImpl()].push_back(held);
    }
  }
  for (const auto& group : by_storage) {
    const HeldTensor& first = group.second[0];
    const at::Tensor before = wholeStorageOf(first.tensor);
    const at::Tensor after = convertValues(before, dtype, first.name);
    model.tags.recordReplaced(
        before.data_ptr(), after.data_ptr(), after.nbytes());
    for (const HeldTensor& held : group.second) {
      const at::Tensor& tensor = held.tensor;
      tensor.set_data(after.as_strided(
          tensor.sizes(), tensor.strides(), tensor.storage_offset()));
    }
  }
}

// What a model from a GPU keeps on the CPU is there for a reason.
void moveToDevice(Model& model, const c10::Device& target) {
  const std::vector<std::string> stored = model.tags.devices();
  bool is_from_gpu =
      std::any_of(stored.begin(), stored.end(), [](const std::string& name) {
        return name != "cpu";
      });
  changeDevices(model.module, [&](c10::Device device) {
    is_from_gpu |= device.is_cuda();
    return device;
  });
  changeDevices(model.module, [&](c10::Device device) {
    return device.is_cuda() || (device.is_cpu() && !is_from_gpu) ? target
                                                                 : device;
  });
  std::set<const void*> numbers;
  for (const HeldTensor& held : tensorsOf(model.module)) {
    if (held.isNumber()) {
      numbers.insert(held.tensor.storage().data());
    }
  }
  model.tags.moveTo(target.str(), [&](const void* address) {
    return is_from_gpu || numbers.count(address) > 0;
  });
}

} // namespace

void retargetModel(Model& model, const Request& request) {
  if (!request.new_device.empty()) {
    moveToDevice(model, c10::Device(request.new_device));
  }
  if (!request.new_dtype.empty()) {
    convertWeights(model, request);
  }
}

} // namespace torch_compat
