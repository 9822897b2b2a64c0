// One libFuzzer target for each function of properties.h, chosen at compile
// time.

#include <test/fuzz/properties.h>

#include <cstddef>
#include <cstdint>

#ifndef FUZZ_CHECK
#define FUZZ_CHECK checkFileKind
#endif

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  torch::jit::compat::test::FUZZ_CHECK(
      std::string(reinterpret_cast<const char*>(data), size));
  return 0;
}
