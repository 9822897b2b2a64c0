#pragma once

// Between the command's inputs and outputs, and the runtime's values.

#include <cli/data/input.h>
#include <cli/data/output.h>

#include <ATen/core/function_schema.h>
#include <ATen/core/ivalue.h>

#include <vector>

namespace torch_compat {

// Where tensors go.
struct Placement {
  c10::Device device;
  bool half;
};

// A value for each argument after self. Throws a Failure if they do not fit.
std::vector<c10::IValue> makeArguments(
    const c10::FunctionSchema& schema,
    const std::vector<Input>& inputs,
    const Placement& placement);

// With `in_half`, tensors in float32 become half if that can hold them.
std::vector<Output> flattenOutputs(const c10::IValue& result, bool in_half);

} // namespace torch_compat
