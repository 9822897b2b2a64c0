#include <tools/torch-compat/installation/libtorch_folder.h>

#include <tools/torch-compat/installation/elf_file.h>
#include <tools/torch-compat/system/failure.h>
#include <tools/torch-compat/system/files.h>
#include <tools/torch-compat/system/process.h>
#include <tools/torch-compat/system/text.h>
#include <torch/csrc/jit/compat/build_config.h>

#include <cctype>
#include <iterator>

namespace torch_compat {
namespace {

using torch::jit::compat::kFingerprint;
using torch::jit::compat::kLibTorchLibDir;
using torch::jit::compat::kLibTorchSoname;
using torch::jit::compat::kLibTorchVersion;

// The prefix keeps ldconfig from taking the backup for the newest libtorch.so,
// and the suffix keeps it out of *.so.
constexpr char kBackupPrefix[] = "stock-";
constexpr char kBackupSuffix[] = ".backup";

// The name by which programs ask for libtorch.so or libtorch_cpu.so.
std::string loadedName(const std::string& folder, const std::string& stem) {
  for (const std::string& path : matching(folder, stem + ".so*")) {
    std::string soname = ElfFile(path).soname();
    if (startsWith(soname, stem + ".so") && exists(folder + "/" + soname)) {
      return soname;
    }
  }
  return stem + ".so";
}

// Empty if there is no LibTorch at or below `path`.
std::string searchBelow(const std::string& path) {
  for (const char* below :
       {"",
        "lib/",
        "torch/lib/",
        "libtorch/lib/",
        "lib/python3*/*-packages/torch/lib/",
        "lib/*-linux-gnu/",
        "lib64/"}) {
    for (const std::string& library :
         matching(path, std::string(below) + "libtorch{,_cpu}.so*")) {
      std::string folder = realPath(folderOf(library));
      // Debian's Python package has only links for the linker to follow.
      // conda-forge's, from 2.1 on, has links to the files that are loaded.
      const std::string soname = ElfFile(library).soname();
      std::string home = folderOf(realPath(library));
      if (!exists(folder + "/" + soname) ||
          (startsWith(folder, home + "/python3") &&
           endsWith(folder, "/torch/lib"))) {
        return home;
      }
      // Our own build folder has a libtorch.so too.
      if (exists(cpuLibraryFile(folder))) {
        return folder;
      }
    }
  }
  return "";
}

std::string defaultLibTorch() {
  std::vector<std::string> places =
      split(environmentVariable("LD_LIBRARY_PATH"), ':');
  places.insert(places.begin(), kLibTorchLibDir);
  std::string first;
  for (const std::string& place : places) {
    if (place.empty() || !exists(cpuLibraryFile(place))) {
      continue;
    }
    if (isBuiltFor(place)) {
      return realPath(place);
    }
    first = first.empty() ? realPath(place) : first;
  }
  if (first.empty()) {
    throw Failure(
        std::string("found no LibTorch at ") + kLibTorchLibDir +
            ", where it was when this command was built, nor on"
            " LD_LIBRARY_PATH. Name the folder of your LibTorch " +
            kLibTorchVersion + " with --libtorch.",
        kBadUsage);
  }
  return first;
}

std::string ownLibFolder() {
  return folderOf(folderOf(realPath("/proc/self/exe"))) + "/lib";
}

[[noreturn]] void failForLackOf(const std::string& path) {
  throw Failure(
      path +
      " is missing or damaged. torch-compat needs the lib folder that came"
      " with it beside its bin folder: build or unpack it again.");
}

} // namespace

std::string findLibTorch(const std::string& hint) {
  if (hint.empty()) {
    return defaultLibTorch();
  }
  if (!exists(hint)) {
    throw Failure("there is no file or folder " + hint + ".", kBadUsage);
  }
  const bool is_library =
      !isFolder(hint) && startsWith(nameOf(hint), "libtorch");
  std::string folder = searchBelow(is_library ? folderOf(hint) : hint);
  if (folder.empty()) {
    throw Failure(
        "found no LibTorch in " + hint +
            ". Name the folder that holds libtorch.so and libtorch_cpu.so,"
            " or the one above it.",
        kBadUsage);
  }
  return folder;
}

std::string findDropIn() {
  // Installed, and in a build folder.
  std::string path;
  for (const char* below : {"/torch-compat/", "/"}) {
    path = ownLibFolder() + below + kLibTorchSoname;
    if (!dropInVersion(path).empty()) {
      return path;
    }
  }
  failForLackOf(path);
}

std::string findWorker() {
  std::string path = ownLibFolder() + "/torch-compat/worker";
  if (!isRegularFile(path)) {
    failForLackOf(path);
  }
  return path;
}

std::string dropInVersion(const std::string& file) {
  const std::string marker = "libtorch-compat drop-in for LibTorch ";
  const ElfFile elf(file);
  // This program holds the same words, but without a version.
  for (size_t at = 0; (at = elf.find(marker, at)) != std::string::npos;) {
    at += marker.size();
    const std::string rest = elf.stringAt(at);
    if (std::isdigit(static_cast<unsigned char>(rest[0])) != 0) {
      return rest.substr(0, rest.find_first_not_of("0123456789."));
    }
  }
  return "";
}

bool dropInFits(const std::string& drop_in, const std::string& cpu_library) {
  const std::string hash =
      ElfFile(cpu_library).symbolHash(sizeof(kFingerprint));
  return ElfFile(drop_in).find(hash) != std::string::npos;
}

bool isBuiltFor(const std::string& folder) {
  return ElfFile(cpuLibraryFile(folder)).symbolHash(sizeof(kFingerprint)) ==
      std::string(std::begin(kFingerprint), std::end(kFingerprint));
}

std::string rebuildAdvice(const std::string& folder) {
  return "Build libtorch-compat for that LibTorch:\n"
         "  tools/quickstart --libtorch " +
      shellWord(nameOf(folder) == "lib" ? folderOf(folder) : folder);
}

void requireBuiltFor(const std::string& folder) {
  if (!isBuiltFor(folder)) {
    throw Failure(
        "the LibTorch in " + folder + " is not the build of " +
        kLibTorchVersion +
        " that this command and its drop-in were built for. It is a different"
        " version or build, or was upgraded since. " +
        rebuildAdvice(folder));
  }
}

std::string libraryFile(const std::string& folder) {
  constexpr int kMostLinks = 40;
  std::string path = folder + "/" + loadedName(folder, "libtorch");
  for (int i = 0; i < kMostLinks; ++i) {
    const std::string target = linkTarget(path);
    if (target.empty() || !isSameFile(folderOf(target), folder)) {
      break;
    }
    path = folder + "/" + nameOf(target);
  }
  return path;
}

std::string cpuLibraryFile(const std::string& folder) {
  return folder + "/" + loadedName(folder, "libtorch_cpu");
}

std::string backupOf(const std::string& library) {
  return folderOf(library) + "/" + kBackupPrefix + nameOf(library) +
      kBackupSuffix;
}

std::string libraryOf(const std::string& backup) {
  const std::string name = nameOf(backup).substr(sizeof(kBackupPrefix) - 1);
  return folderOf(backup) + "/" + name.substr(0, name.rfind(kBackupSuffix));
}

std::vector<std::string> outdatedBackups(const std::string& folder) {
  const std::string library = libraryFile(folder);
  std::vector<std::string> outdated;
  for (const std::string& backup :
       matching(folder, nameOf(backupOf("libtorch.so*")))) {
    if (backup != backupOf(library) || dropInVersion(library).empty()) {
      outdated.push_back(backup);
    }
  }
  return outdated;
}

} // namespace torch_compat
