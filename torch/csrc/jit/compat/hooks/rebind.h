#pragma once

// Redirects the calls that a loaded library makes to its own exported
// functions, by rewriting the slots of its global offset table.

#include <cstddef>
#include <string>
#include <vector>

namespace torch {
namespace jit {
namespace compat {

struct Hook {
  // A mangled name, with `*` for what differs between releases and ABIs.
  const char* symbol;
  void* replacement;
  void** original; // Receives the library's own definition.
  bool is_virtual = false; // Its slots are in the tables of virtual functions.
};

enum class RebindResult { Done, AlreadyRebound, Failed };

// Rebinds all of `hooks` in the loaded libtorch_cpu, or none of them. On
// failure `problem` says why.
RebindResult rebind(const std::vector<Hook>& hooks, std::string& problem);

// Whether the symbol hash table of the loaded libtorch_cpu starts with these
// bytes. The table is a digest of every exported name, and survives strip and
// patchelf.
bool hasFingerprint(const unsigned char* bytes, size_t size);

} // namespace compat
} // namespace jit
} // namespace torch
