// An ordinary LibTorch program. Nothing in it mentions libtorch-compat: linking
// the target, or swapping libtorch.so, is all that it takes.
//
// Usage: classify MODEL [SIZE...]    The input is 1 3 224 224 by default.
// Exit status: 0 it ran, 1 it did not load, 2 it loaded but did not run.

#include <torch/script.h>

#include <exception>
#include <iostream>

int main(int argc, char** argv) {
  int status = 1;
  try {
    TORCH_CHECK(argc > 1, "Usage: classify MODEL [SIZE...]");
    // A model saved on a GPU should load where there is none.
    torch::jit::Module model = torch::jit::load(argv[1], torch::Device("cpu"));
    std::cout << "The model loaded." << std::endl;

    status = 2;
    std::vector<int64_t> sizes;
    for (int i = 2; i < argc; ++i) {
      sizes.push_back(std::stoll(argv[i]));
    }
    if (sizes.empty()) {
      sizes = {1, 3, 224, 224};
    }
    const torch::NoGradGuard no_grad;
    const torch::IValue result = model.forward({torch::rand(sizes)});
    std::cout << "On a random tensor " << at::IntArrayRef(sizes)
              << " it gives ";
    if (!result.isTensor()) {
      std::cout << "a " << result.type()->str() << '\n';
    } else if (result.toTensor().dim() != 2 || result.toTensor().size(0) != 1) {
      std::cout << "a tensor " << result.toTensor().sizes() << '\n';
    } else {
      std::cout << "class " << result.toTensor().argmax().item<int64_t>()
                << " of " << result.toTensor().numel() << '\n';
    }
    return 0;
  } catch (const std::exception& error) { // Not every error is a c10::Error.
    std::cerr << error.what() << '\n';
    return status;
  }
}
