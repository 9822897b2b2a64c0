#pragma once

// This program's own files, and the cache that tools/provision/targets keeps.

#include <string>
#include <vector>

namespace torch_compat {

// The folder above the one that this program is in.
std::string ownPrefix();

[[noreturn]] void failForLackOf(const std::string& own_file);

// Runs tools/provision/targets and gives what it prints, without the last line
// break. Its progress goes to standard error. Throws a Failure with its reason.
std::string provision(const std::vector<std::string>& arguments);

} // namespace torch_compat
