#pragma once

// This includes none of LibTorch's headers, so that its callers compile
// quickly.

#include <tools/torch-compat/data/protocol.h>

namespace torch_compat {

// Does the task, and ends the process with the status that `deliver` gives.
[[noreturn]] void serve(const Request& request, int (*deliver)(const Reply&));

} // namespace torch_compat
