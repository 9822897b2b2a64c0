#pragma once

// Finds LibTorch and our own files, and tells what lies in a LibTorch's folder.

#include <string>
#include <vector>

namespace torch_compat {

// The folder that holds a LibTorch's libraries, for any path by which people
// know that LibTorch. For an empty `hint`, the one that we were built for.
std::string findLibTorch(const std::string& hint);

// The drop-in and the worker that came with this program.
std::string findDropIn();
std::string findWorker();

// The LibTorch version that a drop-in, or a program with the fix linked in, was
// built for. Empty for any other file.
std::string dropInVersion(const std::string& file);

// Whether a drop-in will be active beside this libtorch_cpu.
bool dropInFits(const std::string& drop_in, const std::string& cpu_library);

// Whether this program can run on the LibTorch in `folder`.
bool isBuiltFor(const std::string& folder);

// Throws a Failure that says how to get a build that is.
void requireBuiltFor(const std::string& folder);
std::string rebuildAdvice(const std::string& folder);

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
