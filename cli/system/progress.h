#pragma once

#include <chrono>
#include <functional>
#include <string>

namespace torch_compat {

// A line on standard error that says what is going on. It shows only on a
// terminal, only once the work has taken a while, and is erased afterwards.
class Progress {
 public:
  // `detail` says how far the work has come, where that is known.
  explicit Progress(
      std::string activity,
      std::function<std::string()> detail = nullptr);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void update();
  void erase();

 private:
  std::string activity_;
  std::function<std::string()> detail_;
  std::chrono::steady_clock::time_point start_;
  size_t width_ = 0;
};

} // namespace torch_compat
