#pragma once

#include <tools/torch-compat/data/protocol.h>
#include <tools/torch-compat/worker/device_tags.h>

#include <torch/csrc/jit/api/module.h>

#include <exception>
#include <string>

namespace torch_compat {

// The requested archive, loaded. Its constructor fills in what `reply` says of
// the load, and the report even when it throws.
struct Model {
  Model(const Request& request, Reply& reply);

  compat::Identity archive;
  DeviceTags tags;
  torch::jit::ExtraFilesMap extra_files; // Read only for a save.
  torch::jit::Module module;
};

// "forward(x: Tensor, scale: float = 1.) -> Tensor"
std::string signatureOf(const torch::jit::Method& method);

// The message without C++ stack frames.
std::string messageOf(const std::exception& error);

// Gives it the request's new device and dtype, if there are any.
void retargetModel(Model& model, const Request& request);

// The tasks, each in a file of its name.
void saveModel(Model& model, const Request& request, Reply& reply);
void runModel(Model& model, const Request& request, Reply& reply);

} // namespace torch_compat
