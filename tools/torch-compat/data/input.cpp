#include <tools/torch-compat/data/input.h>

#include <tools/torch-compat/data/npy.h>
#include <tools/torch-compat/system/failure.h>
#include <tools/torch-compat/system/files.h>
#include <tools/torch-compat/system/text.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdlib>

namespace torch_compat {
namespace {

constexpr int kDeepestInput = 32;

[[noreturn]] void rejectInput(const std::string& text, const std::string& why) {
  throw Failure("the input " + text + " " + why, kBadUsage);
}

// A file that happens to be called "1" does not hide the number.
bool namesAFile(const std::string& text) {
  double number = 0;
  return exists(text) && !isFolder(text) && !parseReal(text, number);
}

// "1x3x224x224", and "5x" for one dimension.
bool parseShape(std::string text, std::vector<int64_t>& shape) {
  const std::string times_sign = "\xc3\x97";
  for (size_t at = 0; (at = text.find(times_sign)) != std::string::npos;) {
    text.replace(at, times_sign.size(), "x");
  }
  std::replace(text.begin(), text.end(), 'X', 'x');
  std::vector<std::string> sizes = split(text, 'x');
  if (sizes.size() < 2) {
    return false;
  }
  if (sizes.size() == 2 && sizes.back().empty()) {
    sizes.pop_back();
  }
  shape.assign(sizes.size(), 0);
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (!parseInteger(sizes[i], shape[i]) || shape[i] < 0) {
      return false;
    }
  }
  return true;
}

Array loadArray(const std::string& path) {
  const std::string file = readFile(path);
  try {
    return parseNpy(file);
  } catch (const Failure& failure) {
    rejectInput(path, failure.what());
  }
}

// Splits at the commas that are outside brackets and quotes.
std::vector<std::string> splitItems(const std::string& text) {
  std::vector<std::string> items(1);
  int depth = 0;
  bool quoted = false;
  for (const char c : text.substr(1, text.size() - 2)) {
    quoted = quoted != (c == '"');
    depth += !quoted && (c == '[' || c == '(' || c == '{') ? 1 : 0;
    depth -= !quoted && (c == ']' || c == ')' || c == '}') ? 1 : 0;
    if (c == ',' && depth == 0 && !quoted) {
      items.emplace_back();
    } else {
      items.back() += c;
    }
  }
  if (depth != 0 || quoted) {
    rejectInput(text, "has a bracket or a quote that is not closed.");
  }
  if (trim(items.back()).empty()) {
    items.pop_back();
  }
  return items;
}

// Takes "name=" off the front of `text`.
std::string takeName(std::string& text) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos || namesAFile(text)) {
    return "";
  }
  std::string name = trim(text.substr(0, equals));
  const auto is_name = [](unsigned char c) {
    return std::isalnum(c) != 0 || c >= 0x80 || c == '_' || c == '.' ||
        c == '-';
  };
  if (name.empty() || !std::all_of(name.begin(), name.end(), is_name)) {
    return "";
  }
  text = trim(text.substr(equals + 1));
  return name;
}

void parseLeaf(Input& input) {
  std::string value = input.text;
  const size_t colon = value.rfind(':');
  const bool has_suffix = colon != std::string::npos && !namesAFile(value);
  const std::string suffix = has_suffix ? value.substr(colon + 1) : "";
  // NumPy lacks it, so only the worker can round to it.
  const bool is_bfloat16 = suffix == "bfloat16";
  const Dtype* cast =
      has_suffix ? findDtype(is_bfloat16 ? "float32" : suffix) : nullptr;
  if (has_suffix) {
    value.resize(colon);
  }
  if (parseShape(value, input.array.shape)) {
    input.kind = Input::Kind::Shape;
    input.array.dtype = cast != nullptr ? cast : findDtype("float32");
    int64_t bytes = 0;
    if (!countBytes(input.array.shape, *input.array.dtype, bytes)) {
      rejectInput(input.text, "is too large for any memory.");
    }
  } else if (namesAFile(value) || endsWith(value, ".npy")) {
    input.kind = Input::Kind::File;
    input.array = loadArray(value);
  } else if (cast != nullptr) {
    input.text = value;
  }
  if (cast != nullptr) {
    input.cast = is_bfloat16 ? suffix : cast->name;
  } else if (has_suffix && input.kind != Input::Kind::Word) {
    rejectInput(
        input.text,
        "ends in an unknown element type. Use one such as float32, float16,"
        " int64, uint8 or bool.");
  }
}

Input parseNested(const std::string& typed, int depth) {
  Input input;
  input.text = namesAFile(typed) ? typed : trim(typed);
  input.name = takeName(input.text);
  const std::string ends = input.text.size() < 2 || namesAFile(input.text)
      ? ""
      : std::string{input.text.front(), input.text.back()};
  if (ends == "\"\"") {
    input.kind = Input::Kind::String;
    input.text = input.text.substr(1, input.text.size() - 2);
  } else if (ends == "[]" || ends == "()" || ends == "{}") {
    if (depth == kDeepestInput) {
      rejectInput(typed, "lies inside too many brackets.");
    }
    input.kind = ends == "{}" ? Input::Kind::Dict : Input::Kind::List;
    for (const std::string& item : splitItems(input.text)) {
      input.items.push_back(parseNested(item, depth + 1));
      if (input.kind == Input::Kind::Dict && input.items.back().name.empty()) {
        rejectInput(input.text, "lacks a key. Write it as {key=value,...}.");
      }
    }
  } else {
    parseLeaf(input);
  }
  return input;
}

} // namespace

Input parseInput(const std::string& text) {
  return parseNested(text, 0);
}

bool parseInteger(const std::string& text, int64_t& value) {
  char* rest = nullptr;
  errno = 0;
  value = std::strtoll(text.c_str(), &rest, 10);
  return !text.empty() && *rest == '\0' && errno == 0;
}

bool parseReal(const std::string& text, double& value) {
  char* rest = nullptr;
  value = std::strtod(text.c_str(), &rest);
  // With an x it is a shape, not a hexadecimal number.
  return !text.empty() && *rest == '\0' &&
      text.find_first_of("xX") == std::string::npos;
}

} // namespace torch_compat
