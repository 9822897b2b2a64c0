#pragma once

#include <cli/data/input.h>

namespace torch_compat {

// The inputs that a .pt2 was exported with. Empty for any other file, and if
// they are left out, compressed, unreadable or of a class whose parts cannot be
// told: the model runs without them.
std::vector<Input> sampleInputs(const std::string& model);

} // namespace torch_compat
