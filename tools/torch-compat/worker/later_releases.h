#pragma once

// Keeps a saved model working on the releases after this runtime.

#include <torch/csrc/jit/api/module.h>

#include <string>

namespace torch_compat {

// The record that the runtime writes the stand-ins to.
constexpr char kStandInRecord[] = "code/__torch__/libtorch_compat/stand_ins.py";

// Calls a function of stand_ins.h in place of each operator that has one.
void callStandIns(const torch::jit::Module& module);

// The runtime saves only the branch that it compiled. This gives the whole text
// of the functions in `saved`, which is its kStandInRecord.
std::string withAllBranches(const std::string& saved);

} // namespace torch_compat
