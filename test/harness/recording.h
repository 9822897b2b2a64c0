#pragma once

// Recordings for C++. recording.py, beside this file, describes the format.

#include <ATen/ATen.h>
#include <ATen/core/ivalue.h>

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <unordered_map>
#include <vector>

namespace harness {

// A tensor or a scalar, and its place in a result, such as "result[0][boxes]".
struct Leaf {
  std::string place;
  c10::IValue value;
};

struct Call {
  std::string name;
  std::string method;
  std::vector<c10::IValue> inputs;
  std::vector<Leaf> outputs;
};

struct Program {
  std::vector<Call> calls;
  double step = 0; // Of a quantized model's output.
  std::unordered_map<std::string, std::string> extra_files;
};

// The one program of model.json, which was recorded from the folder's model.pt.
// Tensors are made on `device`, and those of float32 become `float_type`.
Program readProgram(
    const std::string& folder,
    at::Device device = at::kCPU,
    at::ScalarType float_type = at::kFloat);

std::vector<Leaf> leavesOf(const c10::IValue& result);

// A result as the `outputs` of a recording, whose bytes are added to `blob`.
nlohmann::json writeOutputs(const c10::IValue& result, std::string& blob);

} // namespace harness
