// Usage: benchmark_worker [MODEL INPUT [once] [grad] [LIBRARY]]
//
// Answers each line "load" or "run" with the processor seconds that it took.
// With `once` it loads, runs and ends, and `grad` leaves gradients on. MODEL is
// an archive, or a .script file with the source of a `forward`. INPUT is a
// shape such as 1x3x224x224, or the folder of a test case, whose first call is
// made.

#include <test/harness/recording.h>

#include <torch/csrc/autograd/grad_mode.h>
#include <torch/csrc/jit/api/module.h>
#include <torch/csrc/jit/serialization/import.h>

#include <dlfcn.h>
#include <malloc.h>

#include <ctime>
#include <fstream>
#include <iostream>

namespace {

torch::jit::Module load(const std::string& path) {
  if (path.substr(path.rfind('.')) != ".script") {
    return torch::jit::load(path);
  }
  std::ifstream source(path);
  torch::jit::Module module("ByHand");
  module.define(std::string(std::istreambuf_iterator<char>(source), {}));
  return module;
}

std::vector<c10::IValue> readInput(const std::string& input) {
  if (input.find('/') != std::string::npos) {
    return harness::readProgram(input).calls.front().inputs;
  }
  std::vector<int64_t> shape;
  std::istringstream in(input);
  for (std::string size; std::getline(in, size, 'x');) {
    shape.push_back(std::stoll(size));
  }
  at::manual_seed(0);
  return {at::rand(shape)};
}

} // namespace

int main(int argc, char** argv) {
  if (argc < 3) {
    return 0; // What start-up alone costs.
  }
  bool once = false;
  bool grad = false;
  for (int i = 3; i < argc; ++i) {
    if (std::string(argv[i]) == "once") {
      once = true;
    } else if (std::string(argv[i]) == "grad") {
      grad = true;
    } else if (dlopen(argv[i], RTLD_LAZY) == nullptr) {
      std::cerr << dlerror() << '\n';
      return 1;
    }
  }

  const torch::autograd::AutoGradMode grad_mode(grad);
  const std::vector<c10::IValue> input = readInput(argv[2]);
  if (once) {
    load(argv[1]).forward(input);
    return 0;
  }
  if (std::cin.peek() == EOF) {
    load(argv[1]); // What the memory rows measure.
    return 0;
  }
  // Whether freed memory goes back to the system differs by chance between two
  // processes, and the page faults can outweigh a small operator.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  torch::jit::Module module;
  for (std::string request; std::getline(std::cin, request);) {
    // Destroyed after the clock has stopped.
    const torch::jit::Module previous = module;
    const std::clock_t start = std::clock();
    if (request == "load") {
      module = load(argv[1]);
    } else {
      module.forward(input);
    }
    std::cout << static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC
              << std::endl;
  }
}
