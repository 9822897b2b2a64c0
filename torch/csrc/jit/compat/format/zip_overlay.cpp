#include <torch/csrc/jit/compat/format/zip_overlay.h>

#include <torch/csrc/jit/compat/format/checksums.h>
#include <torch/csrc/jit/compat/support/errors.h>

#include <memory>

namespace torch {
namespace jit {
namespace compat {
namespace {

constexpr uint64_t kZip64Version = 45;
// In place of a number that is in the ZIP64 record.
constexpr uint64_t kAllOnes = ~uint64_t{0};

struct Field {
  size_t width;
  uint64_t value;
};

void append(std::string& out, std::initializer_list<Field> fields) {
  for (const Field& field : fields) {
    for (size_t i = 0; i < field.width; ++i) {
      out.push_back(static_cast<char>(i < 8 ? field.value >> (8 * i) : 0));
    }
  }
}

} // namespace

void ZipOverlay::add(const std::string& name, const ZipEntry& entry) {
  if (name.size() > 0xffff) {
    throw FormatError("the name of a record is too long");
  }
  ++count_;
  directory_ += "PK\1\2";
  // Versions, flags, method, time, checksum, two sizes, the lengths of the name
  // and of the ZIP64 record, comment and attributes, and the offset.
  append(
      directory_,
      {{2, kZip64Version},
       {2, kZip64Version},
       {2, 0},
       {2, entry.method},
       {4, 0},
       {4, entry.crc32},
       {8, kAllOnes},
       {2, name.size()},
       {2, 28},
       {10, 0},
       {4, kAllOnes}});
  directory_ += name;
  append(
      directory_,
      {{2, 1},
       {2, 24},
       {8, entry.size},
       {8, entry.compressed_size},
       {8, entry.header_offset}});
}

void ZipOverlay::add(const std::string& name, const std::string& content) {
  add(name,
      {"",
       content.size(),
       content.size(),
       kZipStored,
       false,
       crc32Of(content.data(), content.size()),
       original_.size + contents_.size()});
  // Readers take only the lengths of the name and the extras from this header.
  contents_ += "PK\3\4" + std::string(26, '\0') + content;
}

ByteSource ZipOverlay::finish() const {
  const auto tail = std::make_shared<std::string>(contents_ + directory_);
  const uint64_t start = original_.size + contents_.size();
  *tail += "PK\6\6";
  append(
      *tail,
      {{8, 44},
       {2, kZip64Version},
       {2, kZip64Version},
       {8, 0},
       {8, count_},
       {8, count_},
       {8, directory_.size()},
       {8, start}});
  *tail += "PK\6\7";
  append(*tail, {{4, 0}, {8, start + directory_.size()}, {4, 1}});
  *tail += "PK\5\6";
  append(*tail, {{4, 0}, {4, kAllOnes}, {8, kAllOnes}, {2, 0}});
  return {
      original_.size + tail->size(),
      [original = original_, tail](
          uint64_t position, void* buffer, size_t count) {
        const size_t first = std::min<uint64_t>(
            count, original.size - std::min(position, original.size));
        const size_t given =
            first == 0 ? 0 : original.read(position, buffer, first);
        return given < first || first == count ? given
                                               : first +
                tail->copy(
                    static_cast<char*>(buffer) + first,
                    count - first,
                    position + first - original.size);
      }};
}

} // namespace compat
} // namespace jit
} // namespace torch
