#include <torch/csrc/jit/compat/format/checksums.h>

#include <torch/csrc/jit/compat/support/errors.h>

#include <array>
#include <cstring>

namespace torch {
namespace jit {
namespace compat {
namespace {

// Table n holds the CRC of each byte when n zero bytes follow it, so that eight
// bytes take one step. LibTorch does not export its own CRC.
using CrcTables = std::array<std::array<uint32_t, 256>, 8>;

CrcTables makeCrcTables() {
  CrcTables tables{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) {
        crc = (crc >> 1) ^ ((crc & 1) * 0xedb88320);
      }
      table[byte] = crc;
    }
  }
  return tables;
}

} // namespace

uint32_t crc32Of(const char* data, size_t size, uint32_t so_far) {
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "");
  static const CrcTables tables = makeCrcTables();
  uint32_t crc = ~so_far;
  for (; size >= 8; data += 8, size -= 8) {
    uint64_t word = 0;
    std::memcpy(&word, data, 8);
    word ^= crc;
    const auto part = [&](int byte) {
      return tables[7 - byte][(word >> (8 * byte)) & 0xff];
    };
    crc = part(0) ^ part(1) ^ part(2) ^ part(3) ^ part(4) ^ part(5) ^ part(6) ^
        part(7);
  }
  for (; size > 0; ++data, --size) {
    crc = (crc >> 8) ^ tables[0][(crc ^ static_cast<uint8_t>(*data)) & 0xff];
  }
  return ~crc;
}

uint32_t crc32OfStored(const ByteSource& source, const ZipEntry& entry) {
  const uint64_t start = zipDataOffset(source, entry);
  std::vector<char> block(std::min<uint64_t>(entry.size, 256 * 1024));
  uint32_t crc = 0;
  for (uint64_t done = 0; done < entry.size; done += block.size()) {
    const size_t count = std::min<uint64_t>(block.size(), entry.size - done);
    if (source.read(start + done, block.data(), count) != count) {
      throw FormatError("a part of it could not be read");
    }
    crc = crc32Of(block.data(), count, crc);
  }
  return crc;
}

} // namespace compat
} // namespace jit
} // namespace torch
