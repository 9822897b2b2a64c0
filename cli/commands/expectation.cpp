#include <cli/commands/expectation.h>

#include <cli/data/npy.h>
#include <cli/system/files.h>
#include <cli/system/text.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace torch_compat {
namespace {

constexpr double kToleranceInHalf = 2e-2;

bool holdsRandomData(const Input& input) {
  return input.kind == Input::Kind::Shape ||
      std::any_of(input.items.begin(), input.items.end(), holdsRandomData);
}

// output_2.npy comes before output_10.npy.
std::vector<std::string> filesIn(const std::string& folder) {
  std::vector<std::string> files = matching(folder, "*.npy");
  if (files.empty()) {
    throw Failure("--expect found no .npy file in " + folder + ".", kBadUsage);
  }
  std::sort(files.begin(), files.end(), [](const auto& a, const auto& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  return files;
}

} // namespace

Expectation::Expectation(
    const Options& options,
    const std::vector<Input>& inputs)
    : options_(options) {
  for (const std::string& path : options.expected) {
    const std::vector<std::string> files =
        isFolder(path) ? filesIn(path) : std::vector<std::string>{path};
    files_.insert(files_.end(), files.begin(), files.end());
  }
  for (const std::string& path : files_) {
    const std::string bytes = readFile(path);
    try {
      arrays_.push_back(parseNpy(bytes));
    } catch (const Failure& failure) {
      throw Failure(
          "the expected output " + path + " " + failure.what(), kBadUsage);
    }
  }
  if (!files_.empty() &&
      std::any_of(inputs.begin(), inputs.end(), holdsRandomData)) {
    throw Failure(
        "--expect needs the inputs that the exporter had, as .npy files. A"
        " shape stands for random data.",
        kBadUsage);
  }
}

Comparison Expectation::compareWith(const std::vector<Output>& outputs) const {
  std::vector<const Output*> saved;
  std::vector<std::string> names;
  for (const Output& output : outputs) {
    if (output.array.dtype != nullptr) {
      saved.push_back(&output);
      names.push_back(output.name + ": " + output.type);
    }
  }
  if (saved.size() != arrays_.size()) {
    return {
        "--expect names " + counted(arrays_.size(), "file") +
        ", and the model gives " + counted(saved.size(), "output") + " (" +
        join(names, "; ") + ")"};
  }
  Comparison all;
  for (size_t i = 0; i < saved.size() && all.mismatch.empty(); ++i) {
    const Array& expected = arrays_[i];
    const Array& actual = saved[i]->array;
    const bool rounded = options_.half && actual.dtype->kind == 'f' &&
        expected.dtype->kind == 'f';
    if (expected.shape != actual.shape ||
        (expected.dtype != actual.dtype && !rounded)) {
      return {
          saved[i]->name + " is " + actual.describeType() + ", and " +
          files_[i] + " is " + expected.describeType()};
    }
    const bool in_half = rounded || actual.dtype == findDtype("float16") ||
        contains(saved[i]->type, "BFloat16");
    const double usual = in_half ? kToleranceInHalf : kTolerance;
    const Comparison one = compareValues(
        saved[i]->name,
        expected,
        actual,
        options_.tolerance < 0 ? usual : options_.tolerance);
    all = {
        one.mismatch.empty() ? "" : one.mismatch + " (" + files_[i] + ")",
        std::fmax(all.largest_difference, one.largest_difference)};
  }
  return all;
}

} // namespace torch_compat
