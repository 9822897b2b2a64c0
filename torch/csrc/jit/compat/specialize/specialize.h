#pragma once

// A fix asks, in each call, for what is mostly the same in all of them: a
// dtype, a rank, whether gradients are on. Specializing answers once. It
// inlines a function's calls, carries what is known of the weights and
// arguments forward through the graph, and copies only the arms that can run.
//
// Before:  low = x.element_size() == 2 and x.is_floating_point()
//          y = torch.softmax(x.float() if low else x, 1)
//          y = y.to(x.dtype) if low else y
// After:   y = torch.softmax(x, 1)        with the premise that x is float32

#include <torch/csrc/jit/compat/specialize/premises.h>

namespace torch {
namespace jit {
namespace compat {

enum class Purpose {
  // To run with the drop-in, on arguments like the given ones.
  Call,
  // To be saved. Only the module is given. Its caller may later cast the
  // weights, and may pass any arguments, so the premises are few and wide.
  Archive,
  // Only the module is given, and its weights are about to become constants.
  // There is no premise about the other arguments.
  Freezing,
};

struct Situation {
  Purpose purpose = Purpose::Call;
  at::ArrayRef<IValue> arguments; // The first few.
  DtypeSet other_arguments = kAnyDtype; // What the rest are assumed to hold.
  DeviceKind device = DeviceKind::Unknown; // Of the weights, unless for a call.
  bool without_gradients = false;
  // Under autocast, any operator may give a result in half.
  bool keeps_precision = true;
  bool for_later_releases = false;
  bool with_faster_forms = false;
};

struct Specialization {
  std::shared_ptr<Graph> graph;
  Premises premises;
  // It calls code that we cannot see, or enters a region of autocast.
  bool has_opaque_calls = false;
  bool has_faster_forms = false;
};

Specialization specialize(Function& function, const Situation& situation);

// Before the name of a method, it names the general version.
constexpr char kGeneralPrefix[] = "_libtorch_compat_general_";

// The method that does the work of `function`, if `convert` has put a check of
// premises in its place. Otherwise `function` itself.
Function& generalVersionOf(Function& function);

// A node of the function, or of one that it calls, that may be newer than the
// runtime. Other code has no fixes. Null if there is none.
const Node* findNewerCode(Function& function);

// Whether it has such code, or a general version.
bool canBeSpecialized(Function& function);

} // namespace compat
} // namespace jit
} // namespace torch
