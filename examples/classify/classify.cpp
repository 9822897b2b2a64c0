// An ordinary LibTorch program. Nothing in it mentions libtorch-compat: linking
// the target is all that it takes.

#include <torch/script.h>

#include <exception>
#include <iostream>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "Usage: classify MODEL.pt\n";
    return 2;
  }
  try {
    torch::jit::Module model = torch::jit::load(argv[1]);
    const torch::NoGradGuard no_grad;
    const torch::Tensor image = torch::ones({1, 3, 224, 224});
    const torch::Tensor scores = model.forward({image}).toTensor();
    std::cout << "class " << scores.argmax().item<int64_t>() << " of "
              << scores.numel() << '\n';
  } catch (const std::exception& error) { // Not every error is a c10::Error.
    std::cerr << error.what() << '\n';
    return 1;
  }
}
