#pragma once

#include <stdexcept>
#include <string>

namespace torch_compat {

enum ExitCode : int {
  kSuccess = 0,
  kFailed = 1,
  kBadUsage = 2, // Also a file that cannot be read.
};

// Ends the command with a message for its user.
class Failure : public std::runtime_error {
 public:
  explicit Failure(const std::string& message, ExitCode code = kFailed)
      : std::runtime_error(message), code_(code) {}

  ExitCode code() const {
    return code_;
  }

 private:
  ExitCode code_;
};

} // namespace torch_compat
