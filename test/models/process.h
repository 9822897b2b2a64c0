#pragma once

#include <string>
#include <vector>

namespace suite {

using Command = std::vector<std::string>;

struct Outcome {
  int status = 0; // As a shell gives it: 128 and up for a signal.
  std::string output; // stdout and stderr

  bool crashed() const {
    return status >= 128;
  }

  bool says(const std::string& text) const {
    return output.find(text) != std::string::npos;
  }
};

Outcome runProcess(const Command& command);

} // namespace suite
