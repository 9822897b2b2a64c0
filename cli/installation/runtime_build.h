#pragma once

// A runtime build: the drop-in and the worker, compiled for one LibTorch.

#include <string>

namespace torch_compat {

struct RuntimeBuild {
  std::string drop_in;
  std::string worker;
  std::string
      version; // Of its LibTorch, such as "1.7.1". Empty if there is none.

  // Why it cannot serve the LibTorch in `folder`. Empty if it can.
  std::string misfit(const std::string& folder) const;
};

// The one that came with this program, if one did. A wheel has none.
RuntimeBuild ownBuild();

// For the LibTorch in `folder`: our own, or one from the cache, which is built
// on first use. Throws a Failure.
RuntimeBuild buildFor(const std::string& folder);

} // namespace torch_compat
