#include <cli/system/progress.h>

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <utility>

namespace torch_compat {

Progress::Progress(std::string activity, std::function<std::string()> detail)
    : activity_(std::move(activity)),
      detail_(std::move(detail)),
      start_(std::chrono::steady_clock::now()) {}

Progress::~Progress() {
  erase();
}

void Progress::update() {
  const auto elapsed = std::chrono::steady_clock::now() - start_;
  const auto seconds =
      std::chrono::duration_cast<std::chrono::seconds>(elapsed).count();
  if (seconds < 1 || isatty(STDERR_FILENO) == 0) {
    return;
  }
  std::string line = activity_ + "... " + std::to_string(seconds) + " s";
  const std::string detail = detail_ ? detail_() : "";
  if (!detail.empty()) {
    line += ", " + detail;
  }
  width_ = std::max(width_, line.size());
  line.resize(width_, ' ');
  std::cerr << "\r" + line;
}

void Progress::erase() {
  if (width_ > 0) {
    std::cerr << "\r" + std::string(width_, ' ') + "\r";
    width_ = 0;
  }
}

} // namespace torch_compat
