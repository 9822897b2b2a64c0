#pragma once

// A model's dtypes and devices: what to say of them, and what `convert --dtype`
// makes of them.

#include <cli/commands/runtime.h>

#include <string>
#include <vector>

namespace torch_compat {

// Such as "bfloat16 (269 MB), float32 (128 bytes)".
std::string describeWeights(const Contents& contents);

// What to do where they keep the model from running here. `model` is the reply
// to an inspection.
std::vector<std::string> placementSteps(
    const Options& options,
    const Reply& model);

// The dtypes that become `dtype`.
std::vector<std::string> dtypesToReplace(
    const Contents& contents,
    const std::string& dtype);

// Gives floating inputs that name no dtype the one that most weights have.
void castLikeWeights(const Contents& contents, std::vector<Input>& inputs);

// Changes their casts as the conversion changes the model's.
void replaceCasts(
    const compat::ConvertOptions& conversion,
    std::vector<Input>& inputs);

} // namespace torch_compat
