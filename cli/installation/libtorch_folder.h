#pragma once

// Finds a LibTorch, and tells what lies in its folder.

#include <string>
#include <vector>

namespace torch_compat {

// The folder that holds a LibTorch's libraries, for any path by which people
// know that LibTorch. Throws a Failure if there is none.
std::string findLibTorch(const std::string& hint);

// The same for a folder, or else empty.
std::string libTorchBelow(const std::string& path);

// The LibTorch version that a drop-in, or a program with the fix linked in, was
// built for. Empty for any other file.
std::string dropInVersion(const std::string& file);

// The bytes by which a drop-in recognises its LibTorch.
std::string fingerprintOf(const std::string& cpu_library);

// Whether a drop-in will be active beside this libtorch_cpu.
bool dropInFits(const std::string& drop_in, const std::string& cpu_library);

// In `folder`, the file that the dynamic loader opens for libtorch.so. Links
// that leave the folder are not followed: their target is someone else's.
std::string libraryFile(const std::string& folder);
std::string cpuLibraryFile(const std::string& folder);

// Where the original of a library file is kept. Later versions of the command
// must find it under this name.
std::string backupOf(const std::string& library);
std::string libraryOf(const std::string& backup);

// The backups in `folder` other than that of a drop-in which is in place.
std::vector<std::string> outdatedBackups(const std::string& folder);

} // namespace torch_compat
