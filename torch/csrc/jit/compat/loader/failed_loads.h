#pragma once

// Some releases look at a file's first bytes, and give up before there is a zip
// reader whose hooks could say what the file is.

#include <torch/csrc/jit/compat/core/runtime.h>

#include <torch/csrc/jit/api/module.h>

namespace torch {
namespace jit {
namespace compat {

using Load = std::function<Module()>;

Module loadOrExplain(const AdapterPointer& adapter, const Load& load);
Module loadOrExplain(std::istream& in, const Load& load);
Module loadOrExplain(const std::string& path, const Load& load);

} // namespace compat
} // namespace jit
} // namespace torch
