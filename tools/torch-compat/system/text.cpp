#include <tools/torch-compat/system/text.h>

#include <algorithm>
#include <cctype>
#include <cstdio>

namespace torch_compat {

bool startsWith(const std::string& text, const std::string& prefix) {
  return text.compare(0, prefix.size(), prefix) == 0;
}

bool endsWith(const std::string& text, const std::string& suffix) {
  return text.size() >= suffix.size() &&
      text.compare(text.size() - suffix.size(), suffix.size(), suffix) == 0;
}

bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

std::string trim(const std::string& text) {
  const char* blanks = " \t\r\n";
  const size_t first = text.find_first_not_of(blanks);
  if (first == std::string::npos) {
    return "";
  }
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts(1);
  for (const char c : text) {
    if (c == separator) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, const char* separator) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) {
    text += (i == 0 ? "" : separator) + parts[i];
  }
  return text;
}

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
