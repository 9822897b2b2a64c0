#include <torch/csrc/jit/compat/settings.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <set>

namespace torch {
namespace jit {
namespace compat {
namespace {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Mode readMode() {
  const std::string value = environment("LIBTORCH_COMPAT");
  if (value == "off") {
    return Mode::Off;
  }
  if (value == "log") {
    return Mode::Log;
  }
  if (!value.empty() && value != "on") {
    printLine("ignoring LIBTORCH_COMPAT=" + value + ": use on, off or log.");
  }
  return Mode::On;
}

} // namespace

Mode mode() {
  static const Mode value = readMode();
  return value;
}

bool statedExporter(Release& exporter) {
  const std::string value = environment("LIBTORCH_COMPAT_EXPORTER");
  if (value.empty()) {
    return false;
  }
  if (parseRelease(value, exporter)) {
    return true;
  }
  const std::string complaint = "ignoring LIBTORCH_COMPAT_EXPORTER=" + value +
      ": give a PyTorch release, such as 1.13.";
  if (isFirstMention(complaint)) {
    printLine(complaint);
  }
  return false;
}

void printLine(const std::string& text) {
  std::fprintf(stderr, "%s%s\n", kMessagePrefix, text.c_str());
}

void log(const std::string& text) {
  if (mode() == Mode::Log) {
    printLine(text);
  }
}

bool isFirstMention(const std::string& text) {
  // Never destroyed, like all our state: a thread may load a model during exit.
  static auto& mutex = *new std::mutex;
  static auto& mentioned = *new std::set<std::string>;
  const std::lock_guard<std::mutex> lock(mutex);
  return mentioned.insert(text).second;
}

} // namespace compat
} // namespace jit
} // namespace torch
