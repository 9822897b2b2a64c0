#pragma once

#include <torch/csrc/jit/compat/convert/layout_plan.h>

#include <torch/csrc/jit/api/module.h>

namespace torch {
namespace jit {
namespace compat {

// Carries out the plan, which is for a method of this frozen module. The module
// gains attributes for the weights that cannot stay constants. With `rehearse`,
// ordinary operators take the place of oneDNN's.
void changeLayout(Module& module, const LayoutPlan& plan, bool rehearse);

} // namespace compat
} // namespace jit
} // namespace torch
