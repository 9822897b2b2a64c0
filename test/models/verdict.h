#pragma once

namespace suite {

// The exit status of replay_model.
enum Verdict : int {
  kMatch = 0,
  kWrong = 1,
  kRefused = 2, // Loading or running threw.
  kBadSetUp = 3,
  kNoGpu = 77,
};

} // namespace suite
