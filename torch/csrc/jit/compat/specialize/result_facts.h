#pragma once

// What an operator gives for arguments of which this much is known.

#include <torch/csrc/jit/compat/specialize/known_values.h>

namespace torch {
namespace jit {
namespace compat {

// `output` is a result of the copy of `node`.
Known* resultOf(
    const Node& node,
    const Knowns& inputs,
    Value* output,
    KnownValues& values);

} // namespace compat
} // namespace jit
} // namespace torch
