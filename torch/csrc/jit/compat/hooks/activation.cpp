// Puts the drop-in to work when the library is loaded.

#include <torch/csrc/jit/compat/compat.h>
#include <torch/csrc/jit/compat/core/build_config.h>
#include <torch/csrc/jit/compat/hooks/hooks.h>
#include <torch/csrc/jit/compat/support/settings.h>

// Pulls this file out of the static library, and tells the drop-in from a stock
// libtorch.so.
extern "C" {
LIBTORCH_COMPAT_API extern const char libtorch_compat_anchor[];
const char libtorch_compat_anchor[] = LIBTORCH_COMPAT_MARKER;
}

namespace torch {
namespace jit {
namespace compat {
namespace {

bool active = false;

__attribute__((constructor)) void activate() {
  if (isSwitchedOff()) {
    return;
  }
  // Until this has passed, nothing in LibTorch may be called.
  if (!hasFingerprint(kFingerprint, sizeof(kFingerprint))) {
    printLine(
        std::string("switched off: built for LibTorch ") + kLibTorchVersion +
        ", but another libtorch_cpu.so is loaded. Run `torch-compat install` "
        "on that one.");
    return;
  }

  std::string problem;
  switch (rebind(allHooks(), problem)) {
    case RebindResult::Done:
      active = true;
      log(std::string("active on LibTorch ") + kLibTorchVersion);
      break;
    case RebindResult::AlreadyRebound:
      log("another copy is already active in this process");
      break;
    case RebindResult::Failed:
      printLine(
          "switched off: " + problem +
          ". Use a model made by `torch-compat convert` instead.");
      break;
  }
}

} // namespace

bool isActive() {
  return active;
}

} // namespace compat
} // namespace jit
} // namespace torch
