#include <torch/csrc/jit/compat/support/release.h>

#include <torch/csrc/jit/compat/support/text.h>

#include <cstring>

namespace torch {
namespace jit {
namespace compat {
namespace {

bool takeNumber(const char*& next, int& number) {
  constexpr int kMaxDigits = 3;
  int digits = 0;
  for (number = 0; isDigit(*next); ++next) {
    if (++digits > kMaxDigits) {
      return false;
    }
    number = number * 10 + (*next - '0');
  }
  return digits > 0;
}

// What may follow the numbers: "a0", "rc1", ".dev2021", "+cu118", "-rc2".
bool isSuffix(const char* text) {
  const char* const allowed = "abcdefghijklmnopqrstuvwxyz0123456789.+-_";
  if (text[std::strspn(text, allowed)] != '\0') {
    return false;
  }
  for (const char* start : {"a", "b", "rc", ".dev", ".post", "+", "-"}) {
    const size_t length = std::strlen(start);
    if (std::strncmp(text, start, length) == 0 && text[length] != '\0') {
      return true;
    }
  }
  return *text == '\0';
}

} // namespace

bool parseRelease(const std::string& text, Release& release) {
  if (text.find('\0') != std::string::npos) {
    return false;
  }
  const char* next = text.c_str();
  if (*next == 'v') {
    ++next;
  }
  Release parsed = {0, 0};
  if (!takeNumber(next, parsed.series) || *next++ != '.' ||
      !takeNumber(next, parsed.number)) {
    return false;
  }
  int patch = 0;
  if (*next == '.' && isDigit(next[1]) && !takeNumber(++next, patch)) {
    return false;
  }
  if (!isSuffix(next)) {
    return false;
  }
  release = parsed;
  return true;
}

} // namespace compat
} // namespace jit
} // namespace torch
