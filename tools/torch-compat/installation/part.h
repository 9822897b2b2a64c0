#pragma once

// What has to be compiled for each build of LibTorch.

#include <string>

namespace torch_compat {

struct Part {
  std::string drop_in;
  std::string worker;
  std::string version; // Of its LibTorch, such as "1.7.1". Empty for no part.

  // Why it cannot serve the LibTorch in `folder`. Empty if it can.
  std::string misfit(const std::string& folder) const;
};

// The one that came with this program, if one did. A wheel has none.
Part ownPart();

// For the LibTorch in `folder`: our own, or one from the cache, which is built
// on first use. Throws a Failure.
Part partFor(const std::string& folder);

} // namespace torch_compat
