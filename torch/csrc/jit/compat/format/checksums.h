#pragma once

// Compares a zip file's entries with the checksums in its directory, which
// LibTorch's reader is built not to do.

#include <torch/csrc/jit/compat/format/zip_directory.h>

namespace torch {
namespace jit {
namespace compat {

// The CRC-32 of zip files. For data in pieces, pass the result so far.
uint32_t crc32Of(const char* data, size_t size, uint32_t so_far = 0);

// The same for an entry that is not compressed, read block by block. Throws
// FormatError.
uint32_t crc32OfStored(const ByteSource& source, const ZipEntry& entry);

} // namespace compat
} // namespace jit
} // namespace torch
