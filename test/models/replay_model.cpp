// Stands for a user's program: it uses the public API, is linked against the
// stock LibTorch and knows nothing of the drop-in. It is a process of its own
// because the stock library aborts on many archives.

#include <test/harness/compare.h>
#include <test/models/verdict.h>

#include <torch/optim/sgd.h>
#include <torch/script.h>

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <iostream>

namespace suite {
namespace {

constexpr auto kUsage =
    "Usage: replay_model CASE_FOLDER [--model FILE] [--load-library FILE] "
    "[--cuda] [--half]";

// The executor profiles a first run and optimizes for the second. Then it does
// the same with the graph of the gradients.
constexpr int kRounds = 4;
constexpr double kHalfTolerance = 2e-2;

// Extra files, which test/exporters/example.py explains.
constexpr auto kNeedsAutograd = "needs_autograd";
constexpr auto kLearningRate = "learning_rate";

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

bool isRight(
    const Options& options,
    const harness::Program& program,
    const harness::Call& call,
    const c10::IValue& result,
    const std::string& occasion) {
  const auto problem = harness::difference(
      call.outputs,
      result,
      options.float_type == at::kHalf ? kHalfTolerance : harness::kTolerance,
      program.step);
  if (!problem.empty()) {
    std::cout << "wrong: " << call.name << ", " << occasion << ": " << problem
              << '\n';
  }
  return problem.empty();
}

// Calls of one name belong together, like the chunks of a stream, and are
// repeated together.
Verdict infer(
    const Options& options,
    const harness::Program& program,
    torch::jit::Module& module) {
  const torch::AutoGradMode grad(program.extra_files.count(kNeedsAutograd));
  const auto& calls = program.calls;
  for (auto first = calls.begin(), end = first; first != calls.end();
       first = end) {
    end = std::find_if(first, calls.end(), [&](const harness::Call& call) {
      return call.name != first->name;
    });
    for (int round = 1; round <= kRounds; ++round) {
      for (auto call = first; call != end; ++call) {
        const auto result = module.get_method(call->method)(call->inputs);
        if (!isRight(
                options, program, *call, result, c10::str("round ", round))) {
          return kWrong;
        }
      }
    }
  }
  return kMatch;
}

Verdict fineTune(
    const Options& options,
    const harness::Program& program,
    torch::jit::Module& module) {
  module.train();
  std::vector<at::Tensor> parameters;
  for (const auto& parameter : module.parameters()) {
    parameters.push_back(parameter);
  }
  torch::optim::SGD optimizer(
      parameters, std::stod(program.extra_files.at(kLearningRate)));
  int step = 0;
  for (const auto& call : program.calls) {
    const auto result = module.get_method(call.method)(call.inputs);
    if (!isRight(options, program, call, result, c10::str("step ", ++step))) {
      return kWrong;
    }
    optimizer.zero_grad();
    result.toTuple()->elements()[0].toTensor().backward();
    optimizer.step();
  }
  return kMatch;
}

Verdict replay(const Options& options, const harness::Program& program) {
  torch::jit::ExtraFilesMap extra_files;
  for (const auto& file : program.extra_files) {
    extra_files[file.first] = "";
  }
  auto module = torch::jit::load(options.model, c10::nullopt, extra_files);
  if (extra_files != program.extra_files) {
    std::cout << "wrong: the extra files do not read back\n";
    return kWrong;
  }
  if (options.device.is_cuda()) {
    module.to(options.device);
  }
  if (options.float_type == at::kHalf) {
    module.to(at::kHalf);
  }
  const Verdict verdict = extra_files.count(kLearningRate)
      ? fineTune(options, program, module)
      : infer(options, program, module);
  if (verdict == kMatch) {
    std::cout << "match\n";
  }
  return verdict;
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
    const auto program = harness::readProgram(
        options.folder, options.device, options.float_type);
    on_error = kRefused;
    return replay(options, program);
  } catch (const std::exception& error) {
    // Not c10::Error: the script compiler's ErrorReport is none.
    std::cout << "error: " << error.what() << '\n';
    return on_error;
  }
}
