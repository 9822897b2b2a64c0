#pragma once

// The functions of upgraders.script, which stand for operators that a later
// release removed. A converted archive calls them so that it runs on such a
// release, and there the drop-in calls them for an older archive.

#include <torch/csrc/jit/compat/ops/plans.h>

namespace torch {
namespace jit {
namespace compat {

// The record that the runtime saves them to. Its name is a part of the format
// of converted archives.
constexpr char kUpgraderRecord[] =
    "code/__torch__/libtorch_compat/stand_ins.py";
constexpr char kUpgraderPrefix[] = "__torch__.libtorch_compat.stand_ins";

// TorchScript that any release compiles.
std::string sourceOfUpgrader(const Backport& upgrader);

// Compiles it once in a process, and gives the result of a call to it.
Value* callUpgrader(
    const Backport& upgrader,
    Graph& graph,
    const SourceRange& loc,
    std::vector<Value*> inputs);

// For a call that this runtime no longer takes as the exporter did.
MaybePlan planUpgrader(const Call& call);

} // namespace compat
} // namespace jit
} // namespace torch
