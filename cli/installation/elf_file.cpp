#include <cli/installation/elf_file.h>

#include <cli/system/files.h>

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

namespace torch_compat {

ElfFile::ElfFile(const std::string& path) {
  if (!isRegularFile(path)) {
    return;
  }
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const size_t size = fileSize(path);
  void* memory = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (memory != MAP_FAILED) {
    data_ = static_cast<const char*>(memory);
    size_ = size;
    valid_ = readSegments();
  }
}

ElfFile::~ElfFile() {
  if (data_ != nullptr) {
    munmap(const_cast<char*>(data_), size_);
  }
}

template <typename T>
bool ElfFile::readAt(uint64_t offset, T& value) const {
  if (offset > size_ || size_ - offset < sizeof(T)) {
    return false;
  }
  std::memcpy(&value, data_ + offset, sizeof(T));
  return true;
}

bool ElfFile::readSegments() {
  Elf64_Ehdr header = {};
  if (!readAt(0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_ident[EI_CLASS] != ELFCLASS64) {
    return false;
  }
  for (size_t i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr entry = {};
    if (!readAt(header.e_phoff + i * sizeof(entry), entry) ||
        entry.p_offset > size_ || entry.p_filesz > size_ - entry.p_offset) {
      return false;
    }
    const Segment segment = {entry.p_vaddr, entry.p_offset, entry.p_filesz};
    if (entry.p_type == PT_LOAD) {
      loaded_.push_back(segment);
    } else if (entry.p_type == PT_DYNAMIC) {
      dynamic_ = segment;
    }
  }
  return !loaded_.empty();
}

std::vector<uint64_t> ElfFile::dynamicValues(int64_t tag) const {
  std::vector<uint64_t> values;
  Elf64_Dyn entry = {};
  for (uint64_t at = 0; valid_ && at < dynamic_.size; at += sizeof(entry)) {
    if (!readAt(dynamic_.offset + at, entry) || entry.d_tag == DT_NULL) {
      break;
    }
    if (entry.d_tag == tag) {
      values.push_back(entry.d_un.d_val);
    }
  }
  return values;
}

// The end of the file if there is no such table.
uint64_t ElfFile::offsetOfTable(int64_t tag) const {
  for (const uint64_t address : dynamicValues(tag)) {
    for (const Segment& segment : loaded_) {
      if (address - segment.address < segment.size) {
        return segment.offset + (address - segment.address);
      }
    }
  }
  return size_;
}

std::vector<std::string> ElfFile::dynamicStrings(int64_t tag) const {
  const uint64_t table = offsetOfTable(DT_STRTAB);
  std::vector<std::string> strings;
  for (const uint64_t offset : dynamicValues(tag)) {
    strings.push_back(stringAt(table + offset));
  }
  return strings;
}

std::vector<std::string> ElfFile::needed() const {
  return dynamicStrings(DT_NEEDED);
}

std::string ElfFile::soname() const {
  const std::vector<std::string> names = dynamicStrings(DT_SONAME);
  return names.empty() ? "" : names[0];
}

std::string ElfFile::symbolHash(size_t size) const {
  const uint64_t offset = offsetOfTable(DT_GNU_HASH);
  if (offset == size_) {
    return "";
  }
  return {data_ + offset, std::min<size_t>(size, size_ - offset)};
}

size_t ElfFile::find(const std::string& bytes, size_t from) const {
  if (!valid_ || bytes.empty() || from >= size_) {
    return std::string::npos;
  }
  const void* found =
      memmem(data_ + from, size_ - from, bytes.data(), bytes.size());
  return found != nullptr ? static_cast<const char*>(found) - data_
                          : std::string::npos;
}

std::string ElfFile::stringAt(uint64_t offset) const {
  if (offset >= size_) {
    return "";
  }
  return {data_ + offset, strnlen(data_ + offset, size_ - offset)};
}

} // namespace torch_compat
