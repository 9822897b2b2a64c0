// Some kernels link their vDSO at 0xffffffffff700000, not at 0. The test starts
// a child, and relinks the child's own copy of the vDSO before any code runs.

#include <torch/csrc/jit/compat/hooks/rebind.h>

#include <gtest/gtest.h>

#include <elf.h>
#include <sys/auxv.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <map>

namespace torch {
namespace jit {
namespace compat {
namespace {

constexpr uint64_t kOldKernelsAddress = 0xffffffffff700000;

uint64_t linkAddressOf(const Elf64_Ehdr* image) {
  const auto* segment = reinterpret_cast<const Elf64_Phdr*>(
      reinterpret_cast<const char*>(image) + image->e_phoff);
  while (segment->p_type != PT_LOAD) {
    ++segment;
  }
  return segment->p_vaddr;
}

const Elf64_Ehdr* ownVdso() {
  return reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
}

// The offset of each address in the vDSO, which all processes have alike.
std::vector<size_t> addressesInVdso() {
  const Elf64_Ehdr* header = ownVdso();
  const auto* start = reinterpret_cast<const char*>(header);
  std::vector<size_t> offsets;
  const auto add = [&](const Elf64_Addr& address) {
    offsets.push_back(reinterpret_cast<const char*>(&address) - start);
  };
  const auto* segments =
      reinterpret_cast<const Elf64_Phdr*>(start + header->e_phoff);
  const Elf64_Dyn* entry = nullptr;
  for (size_t i = 0; i < header->e_phnum; ++i) {
    add(segments[i].p_vaddr);
    if (segments[i].p_type == PT_DYNAMIC) {
      entry = reinterpret_cast<const Elf64_Dyn*>(start + segments[i].p_offset);
    }
  }
  std::map<int64_t, const char*> tables;
  for (; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    for (const int64_t tag :
         {DT_HASH, DT_GNU_HASH, DT_STRTAB, DT_SYMTAB, DT_VERSYM, DT_VERDEF}) {
      if (entry->d_tag == tag) {
        add(entry->d_un.d_ptr);
        tables[tag] = start + (entry->d_un.d_ptr - linkAddressOf(header));
      }
    }
  }
  // The linker puts the names straight after the symbols.
  for (auto symbol = reinterpret_cast<const Elf64_Sym*>(tables.at(DT_SYMTAB));
       reinterpret_cast<const char*>(symbol + 1) <= tables.at(DT_STRTAB);
       ++symbol) {
    if (symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS) {
      add(symbol->st_value);
    }
  }
  return offsets;
}

uint64_t vdsoOf(pid_t child) {
  std::ifstream file("/proc/" + std::to_string(child) + "/auxv");
  Elf64_auxv_t entry = {};
  while (file.read(reinterpret_cast<char*>(&entry), sizeof(entry)) &&
         entry.a_type != AT_SYSINFO_EHDR) {
  }
  return entry.a_un.a_val;
}

TEST(Vdso, DISABLED_InTheChild) {
  ASSERT_EQ(linkAddressOf(ownVdso()), kOldKernelsAddress);
  void* original = nullptr;
  std::string problem;
  const Hook hook = {
      "_ZN6caffe29serialize19PyTorchStreamReader4initEv",
      reinterpret_cast<void*>(&std::abort),
      &original};
  EXPECT_EQ(rebind({hook}, problem), RebindResult::Done) << problem;
}

TEST(Vdso, MayBeLinkedAtTheTopOfMemory) {
  const pid_t child = fork();
  if (child == 0) {
    // With this, the child stops before the first instruction of the loader.
    ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
    execl(
        "/proc/self/exe",
        "child",
        "--gtest_also_run_disabled_tests",
        "--gtest_filter=Vdso.DISABLED_InTheChild",
        nullptr);
    _exit(127);
  }
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  ASSERT_TRUE(WIFSTOPPED(status)) << "The child cannot be traced.";

  const uint64_t vdso = vdsoOf(child);
  const uint64_t shift = kOldKernelsAddress - linkAddressOf(ownVdso());
  for (const size_t offset : addressesInVdso()) {
    const uint64_t place = vdso + offset;
    const uint64_t address = ptrace(PTRACE_PEEKDATA, child, place, nullptr);
    EXPECT_EQ(ptrace(PTRACE_POKEDATA, child, place, address + shift), 0);
  }
  ASSERT_EQ(ptrace(PTRACE_DETACH, child, nullptr, nullptr), 0);
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

} // namespace
} // namespace compat
} // namespace jit
} // namespace torch
