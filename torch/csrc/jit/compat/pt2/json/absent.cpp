// Takes the place of reader.cpp in a build without nlohmann_json.

#include <torch/csrc/jit/compat/pt2/program.h>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {
namespace {

[[noreturn]] void refuse() {
  throw Unsupported(
      "the file is a torch.export program (.pt2), and this build cannot read "
      "one. Install nlohmann_json (nlohmann-json3-dev), and build "
      "libtorch-compat again.");
}

} // namespace

Program readProgram(const std::string& /*json*/) {
  refuse();
}

std::vector<IndexEntry> readIndex(const std::string& /*json*/) {
  refuse();
}

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
