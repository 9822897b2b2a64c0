#include <cli/installation/libtorch_folder.h>

#include <cli/installation/elf_file.h>
#include <cli/system/failure.h>
#include <cli/system/files.h>
#include <cli/system/text.h>

#include <cctype>

namespace torch_compat {
namespace {

// As many as cmake/FindStockLibTorch.cmake puts into a drop-in.
constexpr size_t kFingerprintBytes = 1024;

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

} // namespace

std::string libTorchBelow(const std::string& path) {
  if (path.empty()) {
    return "";
  }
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

std::string findLibTorch(const std::string& hint) {
  if (!exists(hint)) {
    throw Failure("there is no file or folder " + hint + ".", kBadUsage);
  }
  const bool is_library =
      !isFolder(hint) && startsWith(nameOf(hint), "libtorch");
  std::string folder = libTorchBelow(is_library ? folderOf(hint) : hint);
  if (folder.empty()) {
    throw Failure(
        "found no LibTorch in " + hint +
            ". Name the folder that holds libtorch.so and libtorch_cpu.so,"
            " or the one above it.",
        kBadUsage);
  }
  return folder;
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

std::string fingerprintOf(const std::string& cpu_library) {
  return ElfFile(cpu_library).symbolHash(kFingerprintBytes);
}

bool dropInFits(const std::string& drop_in, const std::string& cpu_library) {
  return ElfFile(drop_in).find(fingerprintOf(cpu_library)) != std::string::npos;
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
