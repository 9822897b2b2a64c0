#include <test/fuzz/properties.h>

#include <tools/torch-compat/data/npy.h>
#include <tools/torch-compat/system/failure.h>

namespace torch {
namespace jit {
namespace compat {
namespace test {

bool checkNpy(const std::string& bytes) {
  std::string written;
  try {
    written = torch_compat::serializeNpy(torch_compat::parseNpy(bytes));
  } catch (const torch_compat::Failure&) {
    return false;
  }
  require(
      torch_compat::serializeNpy(torch_compat::parseNpy(written)) == written,
      "an array survives a round trip");
  return true;
}

} // namespace test
} // namespace compat
} // namespace jit
} // namespace torch
