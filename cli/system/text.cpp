#include <cli/system/text.h>

#include <algorithm>
#include <cctype>
#include <cstdio>

namespace torch_compat {

std::string indent(const std::string& text, const std::string& prefix) {
  std::vector<std::string> lines = split(text, '\n');
  for (std::string& line : lines) {
    if (!line.empty()) {
      line.insert(0, prefix);
    }
  }
  return join(lines, "\n");
}

std::string shellWord(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return c >= 0x80 || std::isalnum(c) != 0 ||
        contains("_-+./:,@%=", std::string(1, c));
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), is_plain)) {
    return word;
  }
  return "'" + join(split(word, '\''), "'\\''") + "'";
}

std::string counted(uint64_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

std::string byteSize(uint64_t bytes) {
  if (bytes < 1000) {
    return counted(bytes, "byte");
  }
  double size = static_cast<double>(bytes);
  const char* unit = "";
  for (const char* larger : {" kB", " MB", " GB", " TB"}) {
    if (size >= 999.5) {
      size /= 1000;
      unit = larger;
    }
  }
  return formatNumber(size, 3) + unit;
}

std::string formatNumber(double value, int significant_digits) {
  char text[40];
  std::snprintf(text, sizeof(text), "%.*g", significant_digits, value);
  return text;
}

} // namespace torch_compat
