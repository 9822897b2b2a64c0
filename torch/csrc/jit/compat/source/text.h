#pragma once

// Small helpers for text.

#include <string>
#include <vector>

namespace torch {
namespace jit {
namespace compat {

inline bool startsWith(const std::string& text, const std::string& prefix) {
  return text.compare(0, prefix.size(), prefix) == 0;
}

inline bool endsWith(const std::string& text, const std::string& suffix) {
  return text.size() >= suffix.size() &&
      text.compare(text.size() - suffix.size(), suffix.size(), suffix) == 0;
}

// Whether it is one of `words`, which spaces separate.
inline bool hasWord(const char* words, const std::string& word) {
  return (std::string(" ") + words + " ").find(" " + word + " ") !=
      std::string::npos;
}

inline bool contains(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

// As a TorchScript string literal.
inline std::string quote(const std::string& text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      literal += '\\';
    }
    literal += c == '\n' ? std::string("\\n") : std::string(1, c);
  }
  return literal + "\"";
}

} // namespace compat
} // namespace jit
} // namespace torch
