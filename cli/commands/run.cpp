#include <cli/commands/expectation.h>
#include <cli/commands/input_files.h>
#include <cli/commands/runtime.h>
#include <cli/data/npy.h>
#include <cli/system/files.h>
#include <cli/system/staged_file.h>
#include <cli/system/text.h>

#include <algorithm>
#include <cctype>
#include <iostream>

namespace torch_compat {
namespace {

// "output_07_boxes.npy": the names sort in the order of the outputs.
std::string fileNameFor(const Output& output, size_t index, size_t count) {
  constexpr size_t kLongestKey = 64;
  std::string number = std::to_string(index);
  number.insert(0, std::to_string(count - 1).size() - number.size(), '0');
  std::string key = output.key.substr(0, kLongestKey);
  std::replace_if(
      key.begin(),
      key.end(),
      [](unsigned char c) { return std::isalnum(c) == 0; },
      '_');
  return "output_" + number + (key.empty() ? "" : "_" + key) + ".npy";
}

// Empty for an output that is not saved. All are checked before any is written.
std::vector<std::string> outputPaths(
    const std::string& folder,
    const std::vector<std::string>& input_files,
    const std::vector<Output>& outputs) {
  std::vector<std::string> paths(outputs.size());
  if (folder.empty()) {
    return paths;
  }
  makeFolders(folder);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i].array.dtype != nullptr) {
      paths[i] = folder + (endsWith(folder, "/") ? "" : "/") +
          fileNameFor(outputs[i], i, outputs.size());
      requireNoInput(
          input_files, paths[i], "Choose another folder for --output.");
    }
  }
  removeAbandonedFiles(folder, input_files);
  return paths;
}

void reportOutputs(
    const std::vector<Output>& outputs,
    const std::vector<std::string>& paths) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Output& output = outputs[i];
    const bool is_array = output.array.dtype != nullptr;
    const std::string values =
        is_array ? output.array.describeValues() : output.text;
    std::cout << output.name << ": " << output.type << "\n"
              << (values.empty() ? "" : indent(values) + "\n");
    if (!paths[i].empty()) {
      StagedFile file(paths[i]);
      file.write(serializeNpy(output.array));
      file.commit();
      std::cout << "  saved as " << paths[i] << "\n";
    }
  }
}

void reportTimes(const Reply& reply) {
  const std::vector<double>& calls = reply.call_milliseconds;
  std::vector<std::string> first(kFirstCalls);
  for (size_t i = 0; i < first.size(); ++i) {
    first[i] = formatNumber(calls.at(i), 5) + " ms";
  }
  std::cout << "Time of the load: " << formatNumber(reply.load_milliseconds, 5)
            << " ms\nTime of the first calls: " << join(first, ", ") << "\n";

  std::vector<double> times(calls.begin() + kFirstCalls, calls.end());
  std::sort(times.begin(), times.end());
  const size_t count = times.size();
  const double median = (times[(count - 1) / 2] + times[count / 2]) / 2;
  std::cout << "Time of " << counted(count, "run") << " after warm-up: median "
            << formatNumber(median, 5) << " ms, min "
            << formatNumber(times.front(), 5) << " ms, max "
            << formatNumber(times.back(), 5) << " ms\n";
}

} // namespace

ExitCode runCommand(const Options& options) {
  requireArchive(options.model);
  if (exists(options.output) && !isFolder(options.output)) {
    throw Failure(
        "--output needs a folder, and " + options.output + " is a file.",
        kBadUsage);
  }
  const Request request = makeRequest(options, Request::Task::Run);
  const Expectation expectation(options, request.inputs);
  const Reply reply =
      askWorker(options, request, Mode::User, Progress("Loading and running"));
  requireSuccess(options, reply);
  const std::vector<std::string> input_files =
      inputFilesOf(options, request.inputs, expectation);
  reportOutputs(
      reply.outputs, outputPaths(options.output, input_files, reply.outputs));
  if (options.repeat > 0) {
    reportTimes(reply);
  }
  if (options.inputs.empty() && !request.inputs.empty()) {
    std::cerr << "Note: it ran on the sample inputs that the file holds.\n";
  }
  if (reply.contents.training) {
    std::cerr << "Note: the model was saved in training mode, and ran so."
                 " Dropout and batch norm differ from inference.\n";
  }
  if (!options.expected.empty()) {
    const Comparison comparison = expectation.compareWith(reply.outputs);
    if (!comparison.mismatch.empty()) {
      throw Failure(
          "the outputs are not the expected ones: " + comparison.mismatch +
          ".");
    }
    std::cout << "The outputs match the expected ones (largest difference "
              << formatNumber(comparison.largest_difference, 2) << ").\n";
  }
  return kSuccess;
}

} // namespace torch_compat
