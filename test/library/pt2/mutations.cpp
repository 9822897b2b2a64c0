// Usage: pt2_mutations SEED...
//
// Checks the fuzzer's property on each seed and on changed copies of it. Prints
// how many seeds were translated, and how many of the copies were and were not.

#include <test/fuzz/properties.h>
#include <test/library/formats/builders.h>

#include <fstream>
#include <iostream>

int main(int argc, char** argv) {
  using namespace torch::jit::compat::test;
  constexpr int kCopies = 100;
  std::mt19937 random(1);
  int seeds = 0;
  int copies = 0;
  for (int i = 1; i < argc; ++i) {
    std::ifstream file(argv[i], std::ios::binary);
    const std::string seed(std::istreambuf_iterator<char>(file), {});
    seeds += checkProgram(seed) ? 1 : 0;
    for (int copy = 0; copy < kCopies; ++copy) {
      copies += checkProgram(mutate(seed, random)) ? 1 : 0;
    }
  }
  std::cout << seeds << ' ' << copies << ' ' << (argc - 1) * kCopies - copies
            << '\n';
}
