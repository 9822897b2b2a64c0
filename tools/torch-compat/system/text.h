#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace torch_compat {

bool startsWith(const std::string& text, const std::string& prefix);
bool endsWith(const std::string& text, const std::string& suffix);
bool contains(const std::string& text, const std::string& part);
std::string trim(const std::string& text);
std::vector<std::string> split(const std::string& text, char separator);
std::string join(const std::vector<std::string>& parts, const char* separator);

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
