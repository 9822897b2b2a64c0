#pragma once

// Keeps a saved model working on the releases after this runtime, with the
// functions of ops/upgraders.script.

#include <torch/csrc/jit/api/module.h>

#include <string>

namespace torch {
namespace jit {
namespace compat {

// Calls an upgrader in place of each operator that has one.
void callUpgraders(const Module& module);

// The runtime saves only the branches that it has compiled. Given its text for
// kUpgraderRecord, this gives the same functions with all their branches.
std::string withAllBranches(const std::string& saved);

} // namespace compat
} // namespace jit
} // namespace torch
