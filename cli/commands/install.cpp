// install and uninstall. The library changes in one rename, and its original is
// under a second name before that, so a kill at any point leaves LibTorch
// whole.

#include <cli/commands/commands.h>
#include <cli/installation/default_libtorch.h>
#include <cli/installation/elf_file.h>
#include <cli/installation/libtorch_folder.h>
#include <cli/installation/runtime_build.h>
#include <cli/system/files.h>
#include <cli/system/staged_file.h>
#include <cli/system/text.h>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <iostream>

namespace torch_compat {
namespace {

// Makes a second command on the same folder wait for the first.
class FolderLock {
 public:
  explicit FolderLock(const std::string& folder)
      : handle_(open(folder.c_str(), O_RDONLY | O_CLOEXEC)) {
    flock(handle_.get(), LOCK_EX);
    removeAbandonedFiles(folder);
  }

 private:
  Descriptor handle_;
};

bool isStockLibrary(const std::string& path) {
  return ElfFile(path).valid() && dropInVersion(path).empty();
}

void removeOutdatedBackups(const std::string& folder) {
  for (const std::string& backup : outdatedBackups(folder)) {
    // An upgrade may have moved the links on, and left the old version's file.
    const std::string library = libraryOf(backup);
    const bool restoring = !dropInVersion(library).empty();
    const bool is_spare = isRegularFile(backup) && isRegularFile(library) &&
        readFile(backup) == readFile(library);
    if ((restoring ? rename(backup.c_str(), library.c_str())
                   : unlink(backup.c_str())) != 0) {
      failToWrite(backup, errno);
    }
    if (!is_spare) {
      std::cout
          << (restoring ? "Restored " + nameOf(library) + " from" : "Removed")
          << " the outdated backup " << nameOf(backup)
          << ": LibTorch was upgraded or reinstalled since it was made.\n";
    }
  }
}

// A second name keeps the very file, or link, and needs no space.
void keepOriginal(const std::string& library) {
  const std::string backup = backupOf(library);
  if (linkat(AT_FDCWD, library.c_str(), AT_FDCWD, backup.c_str(), 0) == 0) {
    syncFolder(folderOf(library));
    return;
  }
  StagedFile copy(backup);
  copy.write(readFile(library));
  copy.copyAccessFrom(library);
  copy.commit();
}

void replaceLibrary(const std::string& library, const std::string& bytes) {
  StagedFile staged(library);
  staged.write(bytes);
  staged.copyAccessFrom(library);
  staged.commit();
}

void swapIn(const std::string& library, const RuntimeBuild& build, bool first) {
  const std::string folder = folderOf(library);
  try {
    removeOutdatedBackups(folder);
    if (access(folder.c_str(), W_OK) != 0) {
      failToWrite(library, errno);
    }
    if (first) {
      keepOriginal(library);
    }
    replaceLibrary(library, readFile(build.drop_in));
  } catch (const Failure& failure) {
    if (first) {
      unlink(backupOf(library).c_str());
    }
    throw Failure(
        std::string(failure.what()) +
        "\nLibTorch is unchanged. To use the drop-in without installing it,"
        " start your program with\n  LD_LIBRARY_PATH=" +
        shellWord(folderOf(build.drop_in) + ":" + folder) +
        ":$LD_LIBRARY_PATH");
  }
}

[[noreturn]] void failForLackOfOriginal(const std::string& library) {
  const bool is_link = !linkTarget(library).empty();
  throw Failure(
      library + " is a drop-in, but its original " + nameOf(backupOf(library)) +
      " is missing or damaged. Nothing was changed. " +
      (is_link ? "It is a link: run the command on " +
               folderOf(realPath(library)) + "."
               : "Take the file from your LibTorch's package, or reinstall"
                 " that. Until then, LIBTORCH_COMPAT=off gives stock"
                 " behaviour."));
}

} // namespace

ExitCode installCommand(const Options& options) {
  const std::string folder = chooseLibTorch(options.libtorch);
  const std::string library = libraryFile(folder);
  if (!ElfFile(library).valid()) {
    throw Failure(
        library +
        " is missing or damaged, so there is nothing to replace."
        " Reinstall LibTorch first.");
  }
  const RuntimeBuild build = buildFor(folder);
  const FolderLock lock(folder);
  const std::string backup = backupOf(library);
  const bool first = dropInVersion(library).empty();
  if (!first && readFile(library) == readFile(build.drop_in)) {
    std::cout << "The drop-in is already installed as " << library << ".\n";
  } else {
    swapIn(library, build, first);
    std::cout << (first ? "Installed" : "Updated") << " the drop-in as "
              << library << ".\nPrograms use it from their next start.\n";
  }
  if (isStockLibrary(backup)) {
    std::cout << "The original is kept as " << nameOf(backup)
              << ". To put it back:\n  torch-compat uninstall "
              << shellWord(folder) << "\n";
  } else {
    std::cout << "There is no original beside it, so only reinstalling LibTorch"
                 " brings the stock library back.\n";
  }
  return kSuccess;
}

ExitCode uninstallCommand(const Options& options) {
  const std::string folder = chooseLibTorch(options.libtorch);
  const FolderLock lock(folder);
  const std::string library = libraryFile(folder);
  const std::string backup = backupOf(library);

  // Whatever replaced the drop-in is newer than the backup, and stays.
  if (isStockLibrary(library)) {
    std::cout << "The drop-in is not installed: " << library
              << " is the stock library, and stays as it is.\n";
    removeOutdatedBackups(folder);
    return kSuccess;
  }
  const bool is_drop_in = !dropInVersion(library).empty();
  if (!isStockLibrary(backup)) {
    if (is_drop_in) {
      failForLackOfOriginal(library);
    }
    throw Failure(library + " is missing or damaged. Reinstall LibTorch.");
  }
  const bool upgraded =
      is_drop_in && !dropInFits(library, cpuLibraryFile(folder));
  if (rename(backup.c_str(), library.c_str()) != 0) {
    failToWrite(library, errno);
  }
  syncFolder(folder);
  std::cout << "Restored the original " << library << ".\n";
  if (upgraded) {
    std::cout << "The other libraries there were upgraded after it was set"
                 " aside. Reinstall LibTorch to have all of one version.\n";
  }
  removeOutdatedBackups(folder);
  return kSuccess;
}

} // namespace torch_compat
