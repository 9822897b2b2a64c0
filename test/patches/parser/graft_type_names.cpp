// Preloaded, this adds the entries of the patched mock table to the real
// parser's table. A stock LibTorch then behaves as one built with the parser
// patch and nothing else, which spares the tests a build of PyTorch.

#include <dlfcn.h>
#include <link.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <unordered_map>

namespace c10 {
struct Type;
} // namespace c10

using TypeNames = std::unordered_map<std::string, std::shared_ptr<c10::Type>>;

TypeNames standInTypeNames();

namespace {

__attribute__((constructor)) void graftTypeNames() {
  // The function that owns the table is not exported, so the test looks up its
  // offset with nm.
  const char* offset = std::getenv("TYPE_TABLE_OFFSET");
  void* handle = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
  link_map* library = nullptr;
  if (!offset || !handle || dlinfo(handle, RTLD_DI_LINKMAP, &library) != 0) {
    std::fputs("Needs TYPE_TABLE_OFFSET and libtorch_cpu.so.\n", stderr);
    std::exit(EXIT_FAILURE);
  }
  const auto table = reinterpret_cast<TypeNames& (*)()>(
      library->l_addr + std::strtoull(offset, nullptr, 16));
  const TypeNames entries = standInTypeNames();
  table().insert(entries.begin(), entries.end());
}

} // namespace
