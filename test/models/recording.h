#pragma once

// The calls that an exporter made on a model, and what it got.
// test/exporters/recording.py describes the files.

#include <ATen/ATen.h>
#include <ATen/core/ivalue.h>

#include <string>
#include <unordered_map>
#include <vector>

namespace suite {

// A tensor or a scalar, and where in a result it stands.
struct Leaf {
  std::string path;
  c10::IValue value;
};

struct Call {
  std::string method;
  std::vector<c10::IValue> arguments;
  std::vector<Leaf> expected;
};

struct Recording {
  double step = 0; // Of a quantized model's output.
  std::unordered_map<std::string, std::string> extra_files;
  std::vector<std::vector<Call>> runs;
};

// Tensors are made on `device`, and those of float32 become `float_type`.
Recording readRecording(
    const std::string& folder,
    at::Device device,
    at::ScalarType float_type);

// How `result` differs from what the call should give; empty if it does not.
// Floats may be off by `step`, or if that is zero by `relative` times the
// largest value of their tensor.
std::string describeMismatch(
    const Call& call,
    const c10::IValue& result,
    double relative,
    double step);

} // namespace suite
