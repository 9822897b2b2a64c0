#pragma once

// The little of <filesystem> that the command needs; C++14 has none.

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

namespace torch_compat {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    reset();
  }

  int get() const {
    return fd_;
  }
  void reset(int fd = -1);

 private:
  int fd_;
};

std::string folderOf(const std::string& path);
std::string nameOf(const std::string& path);

// Absolute and without symbolic links. Empty if the path leads nowhere.
std::string realPath(const std::string& path);

// Where a symbolic link points, as a path. Empty for anything else.
std::string linkTarget(const std::string& path);

// These follow symbolic links.
bool exists(const std::string& path);
bool isFolder(const std::string& path);
bool isRegularFile(const std::string& path);
bool isSameFile(const std::string& a, const std::string& b);
uint64_t fileSize(const std::string& path); // 0 if there is no such file.

// The paths that match `pattern`, a glob below the literal `folder`.
std::vector<std::string> matching(
    const std::string& folder,
    const std::string& pattern);

std::string readFile(const std::string& path);
void makeFolders(const std::string& path);

// Each returns 0, or the errno that stopped it.
int readAll(int fd, std::string& bytes);
int writeAll(int fd, const void* data, size_t size);

// Throws a Failure that says why nothing can be written at `path`, and what to
// do about it.
[[noreturn]] void failToWrite(const std::string& path, int error);

} // namespace torch_compat
