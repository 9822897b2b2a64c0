#include <cli/system/staged_file.h>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <tuple>
#include <utility>

namespace torch_compat {
namespace {

constexpr char kStagedPrefix[] = ".torch-compat-partial-";

char file_to_remove[PATH_MAX]; // A signal handler can use no std::string.

void removeAndDie(int signal_number) {
  unlink(file_to_remove);
  std::signal(signal_number, SIG_DFL);
  std::raise(signal_number);
}

void removeOnSignal(const std::string& path) {
  std::snprintf(file_to_remove, sizeof(file_to_remove), "%s", path.c_str());
  for (const int signal_number : {SIGHUP, SIGINT, SIGTERM}) {
    // Under nohup, a signal is ignored on purpose.
    if (std::signal(signal_number, removeAndDie) == SIG_IGN) {
      std::signal(signal_number, SIG_IGN);
    }
  }
}

mode_t modeOfNewFiles() {
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

} // namespace

StagedFile::StagedFile(std::string destination)
    : destination_(std::move(destination)),
      path_(folderOf(destination_) + "/" + kStagedPrefix + "XXXXXX") {
  file_.reset(mkostemp(&path_[0], O_CLOEXEC));
  if (file_.get() < 0) {
    failToWrite(destination_, errno);
  }
  // The lock tells removeAbandonedFiles() that this one is in use.
  flock(file_.get(), LOCK_EX);
  fchmod(file_.get(), modeOfNewFiles());
  removeOnSignal(path_);
}

StagedFile::~StagedFile() {
  if (!path_.empty()) {
    unlink(path_.c_str());
  }
  file_to_remove[0] = '\0';
}

void StagedFile::write(const std::string& bytes) {
  if (const int error = writeAll(file_.get(), bytes.data(), bytes.size())) {
    failToWrite(destination_, error);
  }
}

void StagedFile::copyAccessFrom(const std::string& other) {
  struct stat info = {};
  if (stat(other.c_str(), &info) == 0) {
    std::ignore = fchown(file_.get(), info.st_uid, info.st_gid);
    fchmod(file_.get(), info.st_mode & 0777);
  }
}

void StagedFile::commit() {
  // Some file systems report a full disk only here.
  if ((fsync(file_.get()) != 0 && errno != EINVAL) ||
      rename(path_.c_str(), destination_.c_str()) != 0) {
    failToWrite(destination_, errno);
  }
  path_.clear();
  syncFolder(folderOf(destination_));
}

void removeAbandonedFiles(
    const std::string& folder,
    const std::vector<std::string>& kept) {
  const std::string pattern = std::string(kStagedPrefix) + "??????";
  for (const std::string& path : matching(folder, pattern)) {
    const Descriptor file(
        open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    const auto is_this = [&](const std::string& other) {
      return isSameFile(path, other);
    };
    if (file.get() >= 0 && std::none_of(kept.begin(), kept.end(), is_this) &&
        flock(file.get(), LOCK_SH | LOCK_NB) == 0) {
      unlink(path.c_str());
    }
  }
}

void syncFolder(const std::string& folder) {
  const Descriptor handle(open(folder.c_str(), O_RDONLY | O_CLOEXEC));
  if (handle.get() >= 0) {
    fsync(handle.get());
  }
}

} // namespace torch_compat
