#include <torch/csrc/jit/compat/hooks/rebind.h>

#include <torch/csrc/jit/compat/support/text.h>

#include <elf.h>
#include <fnmatch.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>

namespace torch {
namespace jit {
namespace compat {
namespace {

#if defined(__x86_64__)
constexpr uint32_t kGlobalData = R_X86_64_GLOB_DAT;
constexpr uint32_t kJumpSlot = R_X86_64_JUMP_SLOT;
constexpr uint32_t kPointer = R_X86_64_64;
#elif defined(__aarch64__)
constexpr uint32_t kGlobalData = R_AARCH64_GLOB_DAT;
constexpr uint32_t kJumpSlot = R_AARCH64_JUMP_SLOT;
constexpr uint32_t kPointer = R_AARCH64_ABS64;
#else
#error "Only x86-64 and aarch64 are supported"
#endif

// A library as the dynamic loader mapped it.
class Image {
 public:
  explicit Image(const dl_phdr_info& info)
      : base_(info.dlpi_addr),
        segments_(info.dlpi_phdr),
        count_(info.dlpi_phnum) {}
  Image() = default;

  bool found() const {
    return segments_ != nullptr;
  }

  uintptr_t base() const {
    return base_;
  }

  const Elf64_Phdr* segmentAt(uint32_t type, uintptr_t address) const {
    for (size_t i = 0; i < count_; ++i) {
      const Elf64_Phdr& segment = segments_[i];
      if (segment.p_type == type &&
          address - base_ - segment.p_vaddr < segment.p_memsz) {
        return &segment;
      }
    }
    return nullptr;
  }

  // An entry of the dynamic section, or zero.
  uint64_t value(int64_t tag) const {
    const Elf64_Phdr* dynamic = dynamicSegment();
    if (dynamic == nullptr) {
      return 0;
    }
    auto entry = reinterpret_cast<const Elf64_Dyn*>(base_ + dynamic->p_vaddr);
    for (; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) {
        return entry->d_un.d_val;
      }
    }
    return 0;
  }

  // The table that an entry of the dynamic section points at, or null. glibc
  // adds the base to such entries where it can write to them, so not in the
  // vDSO, and other loaders never do. An image may be linked at any address,
  // so only its segments tell which of the two readings is right.
  template <typename T>
  const T* table(int64_t tag) const {
    const uintptr_t stored = value(tag);
    if (stored == 0) {
      return nullptr;
    }
    // Both fit in a prelinked image that was moved by less than its size.
    const bool writable = (dynamicSegment()->p_flags & PF_W) != 0;
    const uintptr_t moved = base_ + stored;
    for (const uintptr_t address :
         {writable ? stored : moved, writable ? moved : stored}) {
      if (segmentAt(PT_LOAD, address) != nullptr) {
        return reinterpret_cast<const T*>(address);
      }
    }
    return nullptr;
  }

 private:
  const Elf64_Phdr* dynamicSegment() const {
    for (size_t i = 0; i < count_; ++i) {
      if (segments_[i].p_type == PT_DYNAMIC) {
        return &segments_[i];
      }
    }
    return nullptr;
  }

  uintptr_t base_ = 0;
  const Elf64_Phdr* segments_ = nullptr;
  size_t count_ = 0;
};

Image findLibTorchCpu() {
  Image result;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* out) {
        const Image image(*info);
        const uint64_t soname = image.value(DT_SONAME);
        const char* names = image.table<char>(DT_STRTAB);
        if (soname == 0 || names == nullptr ||
            !startsWith(names + soname, "libtorch_cpu.so")) {
          return 0;
        }
        *static_cast<Image*>(out) = image;
        return 1;
      },
      &result);
  return result;
}

struct Slot {
  const Hook* hook;
  void** address;
  void* definition;
};

void findSlots(
    const Image& image,
    const Elf64_Rela* begin,
    const Elf64_Rela* end,
    const std::vector<Hook>& hooks,
    std::vector<Slot>& slots) {
  const auto symbols = image.table<Elf64_Sym>(DT_SYMTAB);
  const auto names = image.table<char>(DT_STRTAB);
  const bool wants_pointers =
      std::any_of(hooks.begin(), hooks.end(), [](const Hook& hook) {
        return hook.is_virtual;
      });
  for (const Elf64_Rela* entry = begin; entry < end; ++entry) {
    const uint32_t type = ELF64_R_TYPE(entry->r_info);
    const bool is_pointer = type == kPointer && wants_pointers;
    if (type != kGlobalData && type != kJumpSlot && !is_pointer) {
      continue;
    }
    // Most are weak copies of templates, whose names need not be paged in.
    const Elf64_Sym& symbol = symbols[ELF64_R_SYM(entry->r_info)];
    if (symbol.st_shndx == SHN_UNDEF ||
        symbol.st_info != ELF64_ST_INFO(STB_GLOBAL, STT_FUNC)) {
      continue;
    }
    for (const Hook& hook : hooks) {
      if ((hook.is_virtual || !is_pointer) &&
          fnmatch(hook.symbol, names + symbol.st_name, 0) == 0) {
        slots.push_back(
            {&hook,
             reinterpret_cast<void**>(image.base() + entry->r_offset),
             reinterpret_cast<void*>(image.base() + symbol.st_value)});
      }
    }
  }
}

std::vector<Slot> findSlots(
    const Image& image,
    const std::vector<Hook>& hooks) {
  std::vector<Slot> slots;
  if (const auto data = image.table<Elf64_Rela>(DT_RELA)) {
    const size_t count = image.value(DT_RELASZ) / sizeof(Elf64_Rela);
    findSlots(
        image, data + image.value(DT_RELACOUNT), data + count, hooks, slots);
  }
  if (const auto calls = image.table<Elf64_Rela>(DT_JMPREL)) {
    const size_t count = image.value(DT_PLTRELSZ) / sizeof(Elf64_Rela);
    findSlots(image, calls, calls + count, hooks, slots);
  }
  return slots;
}

// Leaves alone a page that the loader did not make read-only. It protects whole
// pages only, so the last part of PT_GNU_RELRO may be writable.
bool protect(const Image& image, const Slot& slot, int protection) {
  const auto page_size = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  const auto address = reinterpret_cast<uintptr_t>(slot.address);
  const uintptr_t page = address & ~(page_size - 1);
  const Elf64_Phdr* relro = image.segmentAt(PT_GNU_RELRO, address);
  if (relro == nullptr ||
      page + page_size > image.base() + relro->p_vaddr + relro->p_memsz) {
    return true;
  }
  return mprotect(reinterpret_cast<void*>(page), page_size, protection) == 0;
}

} // namespace

RebindResult rebind(const std::vector<Hook>& hooks, std::string& problem) {
  const Image image = findLibTorchCpu();
  if (!image.found()) {
    problem = "libtorch_cpu.so is not loaded";
    return RebindResult::Failed;
  }

  const std::vector<Slot> slots = findSlots(image, hooks);
  for (const Hook& hook : hooks) {
    void* definition = nullptr;
    bool several = false;
    for (const Slot& slot : slots) {
      if (slot.hook == &hook) {
        several |= definition != nullptr && definition != slot.definition;
        definition = slot.definition;
      }
    }
    if (definition == nullptr || several) {
      problem = std::string("libtorch_cpu.so has ") +
          (several ? "several hooks" : "no hook") + " for " + hook.symbol;
      return RebindResult::Failed;
    }
  }

  // A slot may lead out of the library for other reasons, such as a program
  // that takes the function's address, but hardly all of them.
  size_t foreign = 0;
  for (const Slot& slot : slots) {
    foreign +=
        !image.segmentAt(PT_LOAD, reinterpret_cast<uintptr_t>(*slot.address));
  }
  if (foreign == slots.size()) {
    return RebindResult::AlreadyRebound;
  }

  bool writable = true;
  for (const Slot& slot : slots) {
    writable = writable && protect(image, slot, PROT_READ | PROT_WRITE);
  }
  if (writable) {
    for (const Slot& slot : slots) {
      *slot.hook->original = slot.definition;
    }
    for (const Slot& slot : slots) {
      __atomic_store_n(slot.address, slot.hook->replacement, __ATOMIC_RELEASE);
    }
  } else {
    problem = std::string("mprotect failed: ") + std::strerror(errno);
  }
  for (const Slot& slot : slots) {
    protect(image, slot, PROT_READ);
  }
  return writable ? RebindResult::Done : RebindResult::Failed;
}

bool hasFingerprint(const unsigned char* bytes, size_t size) {
  const Image image = findLibTorchCpu();
  const auto table = image.table<unsigned char>(DT_GNU_HASH);
  return table != nullptr &&
      image.segmentAt(PT_LOAD, reinterpret_cast<uintptr_t>(table) + size - 1) &&
      std::memcmp(table, bytes, size) == 0;
}

} // namespace compat
} // namespace jit
} // namespace torch
