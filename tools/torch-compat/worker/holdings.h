#pragma once

// Every tensor and device that a module holds, in an attribute or in its code.

#include <torch/csrc/jit/api/module.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace torch_compat {

struct HeldTensor {
  at::Tensor tensor;
  std::string name; // "fc.weight", or empty for a constant of the code.

  // A trace holds each number of the Python code as such a tensor.
  bool isNumber() const;
};

// Of every method and function that came with the module.
std::vector<std::shared_ptr<torch::jit::Graph>> graphsOf(
    const torch::jit::Module& module);

// The dense ones.
std::vector<HeldTensor> tensorsOf(const torch::jit::Module& module);

// Puts what `change` gives in the place of each device.
void changeDevices(
    const torch::jit::Module& module,
    const std::function<c10::Device(c10::Device)>& change);

} // namespace torch_compat
