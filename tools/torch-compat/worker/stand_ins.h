#pragma once

// TorchScript for the operators that a release after this runtime removed, or
// gave another meaning, from stand_ins.script.

#include <torch/csrc/jit/compat/format/release.h>

#include <string>
#include <vector>

namespace torch_compat {

struct StandIn {
  std::string op; // With its overload, such as "aten::matrix_rank.tol".
  size_t inputs; // An overload may have gained some over the releases.
  torch::jit::compat::Release until; // The first runtime that needs none.
  std::string name;
  // A function with the operator's parameters, that compiles on every release.
  std::string source;
};

const std::vector<StandIn>& allStandIns();

} // namespace torch_compat
