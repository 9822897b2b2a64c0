#pragma once

// A stock runtime inlines and optimizes every arm of a graph, also one that
// never runs. So each long method of a converted archive checks its premises
// once, and then runs a specialized graph. For other dtypes, and under
// autocast, it calls the general version through an interface, which no
// optimizer looks behind.
//
//   def forward(self, x):
//     if <x and some weights are float32 or the like, and autocast is off>:
//       return self._libtorch_compat_specialized_forward(x, <those weights>)
//     return <self as an interface>._libtorch_compat_general_forward(x)

#include <torch/csrc/jit/api/module.h>

namespace torch {
namespace jit {
namespace compat {

void addEntryChecks(const Module& module, bool is_for_gpu, bool faster_forms);

} // namespace compat
} // namespace jit
} // namespace torch
