#include <cli/commands/expectation.h>
#include <cli/commands/findings.h>
#include <cli/commands/input_files.h>
#include <cli/commands/optimization.h>
#include <cli/commands/placement.h>
#include <cli/system/files.h>
#include <cli/system/staged_file.h>
#include <cli/system/text.h>
#include <torch/csrc/jit/compat/support/release.h>

#include <algorithm>
#include <iostream>
#include <iterator>
#include <set>

namespace torch_compat {
namespace {

std::string destinationOf(
    const Options& options,
    const std::vector<std::string>& input_files) {
  const std::string& path = options.output;
  requireNoInput(input_files, path, "Choose another name for -o.");
  if (nameOf(path).empty() || (exists(path) && !isRegularFile(path))) {
    throw Failure(
        "-o needs the name of a file, not a folder or a device: " + path,
        kBadUsage);
  }
  return exists(path) ? realPath(path) : path;
}

[[noreturn]] void failToConvert(const std::string& reason) {
  throw Failure(
      reason +
      "\nNothing was written. The drop-in may run the original all the same.");
}

Reply saveTo(
    const Options& options,
    Request request,
    const StagedFile& staged) {
  request.destination = staged.path();
  const auto written = [&] {
    const uint64_t size = fileSize(staged.path());
    return size == 0 ? "loading" : byteSize(size) + " written";
  };
  Reply reply = askWorker(
      options, request, Mode::DropIn, Progress("Converting", written));
  const std::vector<FindingGroup> missing =
      ofKind(groupFindings(reply.report), Kind::MissingLibrary);
  if (!reply.loaded && !missing.empty()) {
    throw Failure(
        "cannot convert " + options.model + " without its libraries:\n" +
        describeFindings(missing, /*in_full=*/false) +
        "Name each with --load-library.");
  }
  if (reply.write_error != 0) {
    failToWrite(options.output, reply.write_error);
  }
  if (reply.loaded && !reply.error.empty()) {
    throw Failure(
        "cannot convert " + options.model + ":\n" + indent(reply.error));
  }
  requireSuccess(options, reply);
  return reply;
}

// Each by name, with its size and checksum.
std::set<std::string> extraFiles(const compat::Identity& archive) {
  std::set<std::string> files;
  for (const compat::ZipEntry& record : archive.records) {
    if (startsWith(record.name, "extra/")) {
      files.insert(
          record.name + " (" + counted(record.size, "byte") + ", CRC " +
          std::to_string(record.crc32) + ")");
    }
  }
  return files;
}

template <typename Names>
void requireKept(const char* what, const Names& before, const Names& after) {
  const std::set<std::string> kept(after.begin(), after.end());
  for (const std::string& name : before) {
    if (kept.count(name) == 0) {
      failToConvert(
          std::string("the converted model has lost the ") + what + " " + name +
          ".");
    }
  }
}

// Loads the converted archive with the compatibility code off, and also runs it
// if the request says so.
Reply tryOnStock(
    const Options& options,
    Request request,
    const StagedFile& staged) {
  request.model = staged.path();
  Reply reply = askWorker(
      options, request, Mode::Stock, Progress("Trying the stock runtime"));
  if (!reply.error.empty()) {
    failToConvert(
        "the converted model fails on the stock " + runtimeName(options) +
        ":\n" + indent(reply.error));
  }
  return reply;
}

void printCaveats(const Options& options, const Reply& saved) {
  const std::vector<FindingGroup> findings = groupFindings(saved.report);
  const std::vector<FindingGroup> raising = thatRaise(findings);
  if (!raising.empty()) {
    std::cerr << "Warning: the converted model raises an error if it reaches "
                 "one of these.\n"
              << describeFindings(raising, /*in_full=*/false);
  }
  if (!saved.contents.blocked_methods.empty()) {
    std::cerr << "These methods always do: "
              << join(saved.contents.blocked_methods) << ".\n";
  }
  const std::string unsettled =
      subjectsOf(ofKind(findings, Kind::AmbiguousMeaning));
  if (!unsettled.empty()) {
    std::cerr << "Without --exporter VERSION, a call raises where the release "
                 "decides its result: "
              << unsettled << ".\n";
  }

  compat::Release stated = {};
  if (compat::parseRelease(options.exporter, stated) &&
      !(stated == saved.report.oldest_exporter)) {
    std::cerr
        << "Warning: --exporter " << options.exporter
        << " was ignored, as the archive rules it out. `check` says why.\n";
  }
  if (!options.libraries.empty()) {
    std::cout << "Your program must load " << join(options.libraries, " and ")
              << " before the model.\n";
  }
}

} // namespace

ExitCode convertCommand(const Options& options) {
  requireOptimizable(options);
  const compat::Identity original = requireArchive(options.model);
  Request reference = makeRequest(options, Request::Task::Run);
  const Expectation expectation(options, reference.inputs);
  const std::vector<std::string> input_files =
      inputFilesOf(options, reference.inputs, expectation);
  const std::string destination = destinationOf(options, input_files);
  // This may take minutes, during which no unfinished file should lie about.
  runtimeOf(options);
  // A model may be moved to a GPU on a machine that has none.
  const bool on_samples = options.inputs.empty() && !reference.inputs.empty() &&
      !startsWith(options.device, "cuda");
  const bool comparing = on_samples || !options.inputs.empty() ||
      !options.method.empty() || !options.expected.empty();
  if (!comparing) {
    reference = makeRequest(options, Request::Task::Load);
  }
  Request save = makeRequest(options, Request::Task::Convert);
  save.conversion.device = options.device;
  save.conversion.faster_forms = options.faster_forms;
  save.conversion.optimize = options.optimize;
  save.conversion.assume_onednn = !options.target.empty();
  save.conversion.rehearse = true;
  if (!options.dtype.empty()) {
    // If this fails, so will the save, which says why.
    const Reply survey = askWorker(
        options,
        makeRequest(options, Request::Task::Load),
        Mode::DropIn,
        Progress("Looking at the weights"));
    save.conversion.old_dtypes =
        dtypesToReplace(survey.contents, options.dtype);
    save.conversion.dtype = options.dtype;
    castLikeWeights(survey.contents, reference.inputs);
  }
  Request trial = reference;
  replaceCasts(save.conversion, trial.inputs);
  reference.conversion.device = options.device;
  reference.is_reference = true;

  // This comes first because it finds damage, which a run would stumble over.
  removeAbandonedFiles(folderOf(destination), input_files);
  StagedFile staged(destination);
  const Reply saved = saveTo(options, save, staged);

  // In a process of its own, as a run may change the module's state.
  Reply expected;
  if (comparing) {
    expected = askWorker(
        options, reference, Mode::DropIn, Progress("Running the model"));
    requireSuccess(options, expected);
  }

  const Reply stock = tryOnStock(options, trial, staged);
  const std::set<std::string> extra_files = extraFiles(original);
  requireKept("method", saved.contents.methods, stock.contents.methods);
  requireKept("tensor", saved.contents.tensors, stock.contents.tensors);
  requireKept(
      "file", extra_files, extraFiles(compat::identifyPath(staged.path())));
  const Comparison comparison = options.dtype.empty()
      ? compareOutputs(expected.outputs, stock.outputs)
      : compareAcrossDtypes(
            expected.outputs, stock.outputs, options.dtype == "float16");
  if (!comparison.mismatch.empty()) {
    failToConvert(
        "the converted model gives other results: " + comparison.mismatch +
        ".");
  }
  // The exporter had the model in its old dtype.
  const Comparison with_exporter = options.expected.empty()
      ? Comparison()
      : expectation.compareWith(
            (options.dtype.empty() ? stock : expected).outputs);
  if (!with_exporter.mismatch.empty()) {
    throw Failure(
        "the outputs are not the expected ones: " + with_exporter.mismatch +
        ".\nNothing was written.");
  }
  if (saved.optimization.is_rehearsal) {
    save.conversion.rehearse = false;
    saveTo(options, save, staged);
  }
  staged.copyAccessFrom(destination);
  staged.commit();

  std::cout << "Wrote " << options.output << " ("
            << byteSize(fileSize(destination)) << ") with "
            << counted(stock.contents.signatures.size(), "method") << " and "
            << counted(extra_files.size(), "extra file") << ".\n";
  if (!saved.report.devices.empty()) {
    std::cout << "Its tensors " << (options.device.empty() ? "stay" : "are")
              << " on " << join(saved.report.devices, ", ") << ".\n";
  }
  if (!options.dtype.empty() && !saved.contents.weight_bytes.empty()) {
    std::cout << "Its weights are " << describeWeights(saved.contents) << ".\n";
  }
  const std::string difference = formatNumber(comparison.largest_difference, 2);
  if (options.optimize) {
    std::cout << describeOptimization(options, saved.optimization);
  }
  std::cout << "The stock " << runtimeName(options)
            << (saved.optimization.is_rehearsal
                    ? " here lacks oneDNN. It loads a copy that has ordinary "
                      "operators in place of oneDNN's"
                    : " loads it");
  if (!comparing) {
    std::cout << ". No outputs were compared: add --input for that, and "
                 "--expect with the exporter's own.\n";
  } else if (options.dtype.empty()) {
    std::cout << ", and the outputs "
              << (on_samples ? "for the sample inputs " : "")
              << "match (largest difference " << difference << ").\n";
  } else {
    std::cout << ". In the new dtype, an output moves by up to " << difference
              << " of its largest value.\n";
  }
  if (!options.expected.empty()) {
    std::cout << (options.dtype.empty() ? "They also"
                                        : "In the old dtype, the outputs")
              << " match the exporter's (largest difference "
              << formatNumber(with_exporter.largest_difference, 2) << ").\n";
  } else if (comparing) {
    std::cout << "That compares it with the original under the drop-in, not "
                 "with the exporter. For that, add --expect.\n";
  }
  printCaveats(options, saved);
  return kSuccess;
}

} // namespace torch_compat
