#pragma once

// The environment variables, and the lines that the drop-in prints.

#include <torch/csrc/jit/compat/support/release.h>

#include <string>

namespace torch {
namespace jit {
namespace compat {

constexpr char kMessagePrefix[] = "libtorch-compat: ";

// These tell LIBTORCH_COMPAT as it was when the library was loaded.
bool isSwitchedOff();
bool isLogging();
// `log:graphs` asks for the graph after each pass, and `log:NAME` after one.
bool logsGraphAfter(const std::string& pass);

// LIBTORCH_COMPAT_EXPORTER, as it is now. False when unset or malformed.
bool statedExporter(Release& exporter);

// LIBTORCH_COMPAT_BACKPORTS, as it is now. Empty when unset.
std::string usersBackportsPath();

// To the standard error stream, in one piece.
void printLine(const std::string& text);

// The same, under LIBTORCH_COMPAT=log only.
void log(const std::string& text);

// True the first time that this process asks about a text.
bool isFirstMention(const std::string& text);

} // namespace compat
} // namespace jit
} // namespace torch
