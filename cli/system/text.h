#pragma once

#include <torch/csrc/jit/compat/support/text.h>

#include <cstdint>
#include <string>
#include <vector>

namespace torch_compat {

namespace compat = torch::jit::compat;

using compat::contains;
using compat::endsWith;
using compat::join;
using compat::split;
using compat::startsWith;
using compat::trim;

// Puts `prefix` before every line that is not empty.
std::string indent(const std::string& text, const std::string& prefix = "  ");

// A word as it has to be typed into a shell, for commands that we suggest.
std::string shellWord(const std::string& word);

// "1 place", "2 places".
std::string counted(uint64_t count, const std::string& noun);

// "512 bytes", "9.8 MB".
std::string byteSize(uint64_t bytes);

std::string formatNumber(double value, int significant_digits);

} // namespace torch_compat
