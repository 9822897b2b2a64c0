#pragma once

// Values that the runtime can unpickle but not use: tensors in parts, and
// on 1.6 the later state of a quantized convolution, bools as keys, and
// constants that are no tensors.

#include <torch/csrc/jit/compat/core/runtime.h>

#include <torch/csrc/jit/serialization/unpickler.h>

namespace torch {
namespace jit {
namespace compat {

// `read` unpickles the record, with the loader of objects that it is given.
IValue readPickle(
    const std::string& name,
    const c10::optional<ObjLoader>& loader,
    const Reader& reader,
    const std::function<IValue(c10::optional<ObjLoader>)>& read);

} // namespace compat
} // namespace jit
} // namespace torch
