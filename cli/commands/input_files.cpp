#include <cli/commands/input_files.h>

#include <cli/system/files.h>

namespace torch_compat {
namespace {

void addPaths(
    const std::vector<Input>& inputs,
    std::vector<std::string>& paths) {
  for (const Input& input : inputs) {
    if (!input.path.empty()) {
      paths.push_back(input.path);
    }
    addPaths(input.items, paths);
  }
}

} // namespace

std::vector<std::string> inputFilesOf(
    const Options& options,
    const std::vector<Input>& inputs,
    const Expectation& expectation) {
  std::vector<std::string> paths = expectation.files();
  paths.push_back(options.model);
  paths.push_back(options.backports);
  paths.insert(paths.end(), options.libraries.begin(), options.libraries.end());
  addPaths(inputs, paths);
  return paths;
}

void requireNoInput(
    const std::vector<std::string>& input_files,
    const std::string& path,
    const std::string& remedy) {
  for (const std::string& input : input_files) {
    if (isSameFile(path, input)) {
      throw Failure(
          path + " is the same file as the input " + input +
              ", and an output would replace the input. " + remedy,
          kBadUsage);
    }
  }
}

} // namespace torch_compat
