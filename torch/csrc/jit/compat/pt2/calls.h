#pragma once

// A node that calls an operator, as the statement that a TorchScript exporter
// would have written for it.

#include <torch/csrc/jit/compat/pt2/scope.h>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {

// "torch.ops.aten.add.Tensor" in its parts.
struct Target {
  std::string space;
  std::string name;
  std::string overload; // Empty for the first that takes the inputs.

  std::string op() const {
    return space + "::" + name;
  }
};

// Null if the table of schemas lacks it.
const Schema* findOverload(Translation& translation, const Target& target);

void writeCall(Scope& scope, const Node& node, const Target& target);

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
