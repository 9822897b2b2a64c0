#include <torch/csrc/jit/compat/support/settings.h>

#include <torch/csrc/jit/compat/support/text.h>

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

std::string readMode() {
  std::string value = environment("LIBTORCH_COMPAT");
  if (!isOneOf(value, {"", "on", "off", "log"}) && !startsWith(value, "log:")) {
    printLine("ignoring LIBTORCH_COMPAT=" + value + ": use on, off or log.");
    value.clear();
  }
  return value;
}

const std::string& mode() {
  static const auto& value = *new std::string(readMode());
  return value;
}

} // namespace

bool isSwitchedOff() {
  return mode() == "off";
}

bool isLogging() {
  static const bool logging = startsWith(mode(), "log");
  return logging;
}

bool logsGraphAfter(const std::string& pass) {
  return mode() == "log:graphs" || mode() == "log:" + pass;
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

std::string usersBackportsPath() {
  return environment("LIBTORCH_COMPAT_BACKPORTS");
}

void printLine(const std::string& text) {
  std::fprintf(stderr, "%s%s\n", kMessagePrefix, text.c_str());
}

void log(const std::string& text) {
  if (isLogging()) {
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
