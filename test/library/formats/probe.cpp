// Lets the Python tests reach the parsers:
//
//   format_probe identify FILE    kind, loadable, root and message, a line each
//   format_probe translate FILE   the debug record in the plain format
//   format_probe scan FILE        offset and opcode of each step of a pickle

#include <torch/csrc/jit/compat/format/debug_records.h>
#include <torch/csrc/jit/compat/format/file_kind.h>
#include <torch/csrc/jit/compat/format/pickle.h>
#include <torch/csrc/jit/compat/format/pickle_tree.h>

#include <fstream>
#include <iostream>
#include <iterator>

namespace compat = torch::jit::compat;

int main(int argc, char** argv) {
  if (argc != 3) {
    return 2;
  }
  const std::string command = argv[1];
  if (command == "identify") {
    const compat::Identity identity = compat::identifyPath(argv[2]);
    std::cout << compat::fileKindId(identity.kind) << '\n'
              << identity.loadable << '\n'
              << identity.root << '\n'
              << identity.message() << '\n';
    return 0;
  }
  std::ifstream file(argv[2], std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  if (command == "translate") {
    std::cout << compat::translateDebugRecord(bytes.data(), bytes.size(), {});
    return 0;
  }
  const compat::PickleTree must_build(bytes.data(), bytes.size());
  compat::PickleScanner scanner(bytes.data(), bytes.size());
  for (compat::PickleOp op; scanner.next(op);) {
    std::cout << op.offset << ' ' << static_cast<int>(op.opcode) << '\n';
  }
}
