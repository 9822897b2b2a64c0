// Usage: benchmark_worker MODEL SHAPE [grad] [freeze] [optimize_for_inference]
//                         [LIBRARY]
//
// Answers each line "load" or "run" with the processor seconds that it took.
// MODEL is an archive, or a .script file with the source of a `forward`. SHAPE
// is that of its input, such as 1x3x224x224. `grad` leaves gradients on, and
// the other two words name what is done to the module as a part of each load.

#include <torch/csrc/jit/compat/core/build_config.h>

#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <torch/csrc/autograd/grad_mode.h>
#include <torch/csrc/jit/api/module.h>
#include <torch/csrc/jit/passes/freeze_module.h>
#include <torch/csrc/jit/serialization/import.h>

#include <dlfcn.h>

#include <ctime>
#include <fstream>
#include <iostream>
#include <set>

namespace {

using torch::jit::Module;

Module read(const std::string& path) {
  if (path.substr(path.rfind('.')) != ".script") {
    return torch::jit::load(path);
  }
  std::ifstream source(path);
  Module module("ByHand");
  module.define(std::string(std::istreambuf_iterator<char>(source), {}));
  return module;
}

Module load(const std::string& path, const std::set<std::string>& words) {
  Module module = read(path);
  if (words.count("freeze") > 0) {
#if LIBTORCH_SINCE(1, 8)
    module = torch::jit::freeze(module);
#else
    module = torch::jit::freeze_module(module);
#endif
  }
  if (words.count("optimize_for_inference") > 0) {
#if LIBTORCH_SINCE(1, 10)
    module = torch::jit::optimize_for_inference(module);
#else
    throw std::runtime_error("this runtime has no optimize_for_inference");
#endif
  }
  return module;
}

at::Tensor randomInput(const std::string& shape) {
  std::vector<int64_t> sizes;
  std::istringstream in(shape);
  for (std::string size; std::getline(in, size, 'x');) {
    sizes.push_back(std::stoll(size));
  }
  at::manual_seed(0);
  return at::rand(sizes);
}

void serve(
    const std::string& path,
    const std::string& shape,
    const std::set<std::string>& words) {
  for (const std::string& word : words) {
    if (word[0] == '/' && dlopen(word.c_str(), RTLD_LAZY) == nullptr) {
      throw std::runtime_error(dlerror());
    }
  }
  const torch::autograd::AutoGradMode grad_mode(words.count("grad") > 0);
  const at::Tensor input = randomInput(shape);
  Module module;
  for (std::string request; std::getline(std::cin, request);) {
    // Destroyed after the clock has stopped.
    const Module previous = module;
    const std::clock_t start = std::clock();
    if (request == "load") {
      module = load(path, words);
    } else {
      module.forward({input});
    }
    std::cout << static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC
              << std::endl;
  }
}

} // namespace

int main(int argc, char** argv) {
  if (argc < 3) {
    std::cerr << "Give a model and the shape of its input.\n";
    return 2;
  }
  at::set_num_threads(1); // OMP_NUM_THREADS does not reach XNNPACK.
  try {
    serve(argv[1], argv[2], {argv + 3, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
