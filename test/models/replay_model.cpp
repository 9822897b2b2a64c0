// Stands for a user's program: it uses the public API, is linked against the
// stock LibTorch and knows nothing of the drop-in. It is a process of its own
// because the stock library aborts on many archives.

#include <test/models/recording.h>
#include <test/models/verdict.h>

#include <torch/script.h>

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <cstring>
#include <iostream>

namespace suite {
namespace {

constexpr auto kUsage =
    "Usage: replay_model CASE_FOLDER [--model FILE] [--load-library FILE] "
    "[--cuda] [--half]";

// The executor profiles a first run, optimises for the second, and only the
// third is like all later ones.
constexpr int kRounds = 3;
constexpr double kFloatTolerance = 1e-4;
constexpr double kHalfTolerance = 2e-2;

struct Options {
  std::string folder;
  std::string model;
  at::Device device = at::kCPU;
  at::ScalarType float_type = at::kFloat;
};

Options prepare(const std::vector<std::string>& words) {
  TORCH_CHECK(!words.empty(), kUsage);
  Options options;
  options.folder = words[0];
  options.model = words[0] + "/model.pt";
  for (size_t i = 1; i < words.size(); ++i) {
    const bool has_value = i + 1 < words.size();
    if (words[i] == "--model" && has_value) {
      options.model = words[++i];
    } else if (words[i] == "--load-library" && has_value) {
      TORCH_CHECK(dlopen(words[++i].c_str(), RTLD_LAZY), dlerror());
    } else if (words[i] == "--cuda") {
      options.device = at::Device(at::kCUDA, 0);
    } else {
      TORCH_CHECK(words[i] == "--half", kUsage);
      options.float_type = at::kHalf;
    }
  }
  return options;
}

int printIfLibTorch(dl_phdr_info* library, size_t /*size*/, void* /*data*/) {
  if (std::strstr(library->dlpi_name, "/libtorch.so")) {
    std::cout << "using " << library->dlpi_name << std::endl;
  }
  return 0;
}

Verdict replay(const Options& options, const Recording& recording) {
  torch::jit::ExtraFilesMap extra_files;
  for (const auto& file : recording.extra_files) {
    extra_files[file.first] = "";
  }
  auto module = torch::jit::load(options.model, c10::nullopt, extra_files);
  if (extra_files != recording.extra_files) {
    std::cout << "wrong: the extra files do not read back\n";
    return kWrong;
  }
  if (options.device.is_cuda()) {
    module.to(options.device);
  }
  const bool half = options.float_type == at::kHalf;
  if (half) {
    module.to(at::kHalf);
  }

  const torch::NoGradGuard no_grad;
  for (size_t run = 0; run < recording.runs.size(); ++run) {
    for (int round = 1; round <= kRounds; ++round) {
      for (const auto& call : recording.runs[run]) {
        const auto mismatch = describeMismatch(
            call,
            module.get_method(call.method)(call.arguments),
            half ? kHalfTolerance : kFloatTolerance,
            recording.step);
        if (!mismatch.empty()) {
          std::cout << "wrong: input " << run + 1 << ", round " << round << ": "
                    << mismatch << '\n';
          return kWrong;
        }
      }
    }
  }
  std::cout << "match\n";
  return kMatch;
}

} // namespace
} // namespace suite

int main(int argc, char** argv) {
  using namespace suite;
  // Newer GPUs would otherwise multiply floats with ten bits of mantissa.
  setenv("NVIDIA_TF32_OVERRIDE", "0", /*overwrite=*/0);
  dl_iterate_phdr(printIfLibTorch, nullptr);

  Verdict on_error = kBadSetUp;
  try {
    const auto options = prepare({argv + 1, argv + argc});
    if (options.device.is_cuda() && !at::hasCUDA()) {
      return kNoGpu;
    }
    const auto recording =
        readRecording(options.folder, options.device, options.float_type);
    on_error = kRefused;
    return replay(options, recording);
  } catch (const std::exception& error) {
    // Not c10::Error: the script compiler's ErrorReport is none.
    std::cout << "error: " << error.what() << '\n';
    return on_error;
  }
}
