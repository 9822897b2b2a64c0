// The program that tools/quickstart runs before and after it swaps
// libtorch.so. It is linked against the stock LibTorch, like yours.
//
// Usage: try_model MODEL SIZE...
// Exit status: 0 it ran, 1 it did not load, 2 it loaded but did not run.

#include <torch/script.h>

#include <iostream>

int main(int argc, char** argv) {
  int status = 1;
  try {
    TORCH_CHECK(argc > 1, "Usage: try_model MODEL SIZE...");
    // A model saved on a GPU should load where there is none.
    auto module = torch::jit::load(argv[1], at::Device(at::kCPU));
    std::cout << "The model loaded." << std::endl;

    status = 2;
    std::vector<int64_t> sizes;
    for (int i = 2; i < argc; ++i) {
      sizes.push_back(std::stoll(argv[i]));
    }
    const torch::NoGradGuard no_grad;
    const auto result = module.forward({torch::rand(sizes)});
    std::cout << "It ran on a random tensor " << at::IntArrayRef(sizes)
              << " and gave ";
    if (result.isTensor()) {
      std::cout << "a tensor " << result.toTensor().sizes() << ".\n";
    } else {
      std::cout << "a " << result.type()->str() << ".\n";
    }
    return 0;
  } catch (const std::exception& error) {
    std::cout << error.what() << '\n';
    return status;
  }
}
