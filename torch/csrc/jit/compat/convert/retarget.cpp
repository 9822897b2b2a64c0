#include <torch/csrc/jit/compat/convert/retarget.h>

#include <torch/csrc/jit/compat/convert/device_moves.h>
#include <torch/csrc/jit/compat/convert/float32_casts.h>
#include <torch/csrc/jit/compat/convert/module_values.h>
#include <torch/csrc/jit/compat/support/text.h>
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

// Masks hold the lowest number of their dtype, and get the new dtype's. Other
// values that are too large are refused, unless they `may_stay` as they are.
at::Tensor convertValues(
    const at::Tensor& values,
    c10::ScalarType dtype,
    const std::string& name,
    bool may_stay) {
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
    if (may_stay) {
      return values;
    }
    throw std::runtime_error(
        (name.empty() ? "a constant of the code" : name) + " holds " +
        c10::str(smallest) +
        ", which is too large for the new dtype. Use --dtype float32, or leave"
        " the option out.");
  }
  return at::where(too_large, wide.clamp(-largest, largest), wide).to(dtype);
}

// What a model from a GPU keeps on the CPU is there for a reason, so it stays.
void moveCode(
    const Module& module,
    const c10::Device& target,
    bool is_from_gpu,
    const DeviceFlow::Locate& locate) {
  changeDevices(module, [&](c10::Device device) {
    is_from_gpu |= device.is_cuda();
    return device;
  });
  changeDevices(module, [&](c10::Device device) {
    return device.is_cuda() || (device.is_cpu() && !is_from_gpu) ? target
                                                                 : device;
  });
  if (target.is_cuda()) {
    if (!is_from_gpu) {
      placeFactories(module, target);
    }
    insertDeviceMoves(module, target, locate);
  }
}

void requireGpuKernels(const Module& module) {
  const auto refuse = [](const std::string& name) {
    throw std::runtime_error(
        (name.empty() ? "a constant of the code" : name) +
        " is quantized or packed for the CPU, and LibTorch has no GPU kernels"
        " for that. Leave out --device, or export the model as it was before"
        " it was quantized or optimized.");
  };
  for (const ModuleTensor& each : tensorsOf(module)) {
    if (each.tensor.is_quantized()) {
      refuse(each.name);
    }
  }
  // Packed weights are objects of PyTorch's own C++ classes.
  forEachNodeOf(module, [&](const Node* node) {
    for (const Value* output : node->outputs()) {
      const std::string type = output->type()->kind() == TypeKind::ClassType
          ? output->type()->annotation_str()
          : "";
      for (const char* own : {"quantized.", "rnn.", "xnnpack.", "mkldnn."}) {
        if (startsWith(type, std::string("__torch__.torch.classes.") + own)) {
          refuse(node->kind() == prim::GetAttr ? node->s(attr::name) : "");
        }
      }
    }
  });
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
  const bool keeps_float32 = type_named(options.dtype) == at::kHalf &&
      std::count(old.begin(), old.end(), at::kFloat) > 0;
  std::set<const void*> kept;
  if (keeps_float32) {
    finishFloat32Casts(module);
    kept = storagesUsedInFloat32(module);
  }
  std::map<const void*, std::vector<ModuleTensor>> by_storage;
  for (const ModuleTensor& each : tensorsOf(module)) {
    const void* storage = each.tensor.storage().unsafeGetStorageImpl();
    if (!each.isNumber() && kept.count(storage) == 0 &&
        std::count(old.begin(), old.end(), each.tensor.scalar_type()) > 0) {
      by_storage[storage].push_back(each);
    }
  }
  for (const auto& group : by_storage) {
    const ModuleTensor& first = group.second[0];
    const at::Tensor before = wholeStorageOf(first.tensor);
    // Such as a mask of -1e9. A norm needs both its statistics in one dtype.
    const bool may_stay = keeps_float32 && before.scalar_type() == at::kFloat &&
        !first.tensor.requires_grad() && !contains(first.name, "running_");
    const at::Tensor after =
        convertValues(before, type_named(options.dtype), first.name, may_stay);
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
  if (target.is_cuda()) {
    requireGpuKernels(module);
  }
  const std::vector<std::string> stored = tags.devices();
  const bool is_from_gpu =
      std::any_of(stored.begin(), stored.end(), [](const std::string& name) {
        return name != "cpu";
      });
  std::set<const void*> numbers;
  for (const ModuleTensor& each : tensorsOf(module)) {
    if (each.isNumber()) {
      numbers.insert(each.tensor.storage().data());
    }
  }
  tags.moveTo(target.str(), [&](const void* address) {
    return is_from_gpu || numbers.count(address) > 0;
  });
  moveCode(module, target, is_from_gpu, [&](const at::Tensor& tensor) {
    const std::string device =
        tags.deviceAt(tensor.has_storage() ? tensor.storage().data() : nullptr);
    return device.empty() ? kAnywhere : (device == "cpu" ? kOnCpu : kOnGpu);
  });
}

void replaceDevices(const Module& module, const std::string& device) {
  moveCode(
      module,
      c10::Device(device),
      /*is_from_gpu=*/false,
      [](const at::Tensor& tensor) {
        return tensor.is_cuda() ? kOnGpu : kOnCpu;
      });
}

} // namespace compat
} // namespace jit
} // namespace torch
