#pragma once

// What `convert --optimize` asks of the command line, and what it reports.

#include <cli/commands/runtime.h>

#include <string>

namespace torch_compat {

// Throws a Failure if another option rules out --optimize.
void requireOptimizable(const Options& options);

// Lines on the build that was assumed, what was done, and what the file gave
// up.
std::string describeOptimization(
    const Options& options,
    const compat::Optimization& done);

} // namespace torch_compat
