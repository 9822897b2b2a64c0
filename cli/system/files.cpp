#include <cli/system/files.h>

#include <cli/system/failure.h>
#include <cli/system/text.h>

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>

namespace torch_compat {

void Descriptor::reset(int fd) {
  if (fd_ >= 0) {
    close(fd_);
  }
  fd_ = fd;
}

std::string folderOf(const std::string& path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string::npos) {
    return ".";
  }
  return slash == 0 ? "/" : path.substr(0, slash);
}

std::string nameOf(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

std::string realPath(const std::string& path) {
  char resolved[PATH_MAX];
  return realpath(path.c_str(), resolved) != nullptr ? resolved : "";
}

std::string linkTarget(const std::string& path) {
  char text[PATH_MAX];
  const ssize_t size = readlink(path.c_str(), text, sizeof(text));
  if (size <= 0) {
    return "";
  }
  const std::string target(text, size);
  return target[0] == '/' ? target : folderOf(path) + "/" + target;
}

bool exists(const std::string& path) {
  return access(path.c_str(), F_OK) == 0;
}

bool isFolder(const std::string& path) {
  struct stat info = {};
  return stat(path.c_str(), &info) == 0 && S_ISDIR(info.st_mode);
}

bool isRegularFile(const std::string& path) {
  struct stat info = {};
  return stat(path.c_str(), &info) == 0 && S_ISREG(info.st_mode);
}

bool isSameFile(const std::string& a, const std::string& b) {
  struct stat first = {};
  struct stat second = {};
  return stat(a.c_str(), &first) == 0 && stat(b.c_str(), &second) == 0 &&
      first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

uint64_t fileSize(const std::string& path) {
  struct stat info = {};
  return stat(path.c_str(), &info) == 0 ? info.st_size : 0;
}

std::vector<std::string> matching(
    const std::string& folder,
    const std::string& pattern) {
  std::string literal;
  for (const char c : folder) {
    literal += std::strchr("*?[{}\\", c) != nullptr ? "\\" : "";
    literal += c;
  }
  glob_t found = {};
  std::vector<std::string> paths;
  if (glob((literal + "/" + pattern).c_str(), GLOB_BRACE, nullptr, &found) ==
      0) {
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  globfree(&found);
  return paths;
}

std::string readFile(const std::string& path) {
  std::string bytes;
  bytes.reserve(fileSize(path));
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (const int error = file.get() < 0 ? errno : readAll(file.get(), bytes)) {
    throw Failure(
        "cannot read " + path + ": " + std::strerror(error) + ".", kBadUsage);
  }
  return bytes;
}

void makeFolders(const std::string& path) {
  if (isFolder(path)) {
    return;
  }
  if (folderOf(path) != path) {
    makeFolders(folderOf(path));
  }
  if (mkdir(path.c_str(), 0777) != 0) {
    const int error = errno == EEXIST ? ENOTDIR : errno;
    if (!isFolder(path)) {
      failToWrite(path, error);
    }
  }
}

int readAll(int fd, std::string& bytes) {
  char block[1 << 16];
  for (ssize_t size = 0; (size = read(fd, block, sizeof(block))) != 0;) {
    if (size > 0) {
      bytes.append(block, size);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

int writeAll(int fd, const void* data, size_t size) {
  const char* next = static_cast<const char*>(data);
  while (size > 0) {
    const ssize_t written = write(fd, next, size);
    if (written >= 0) {
      next += written;
      size -= written;
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

void failToWrite(const std::string& path, int error) {
  std::string message =
      "cannot write " + path + ": " + std::strerror(error) + ".";
  if (error == EACCES || error == EPERM) {
    message +=
        " The folder is read-only for you: run the command as its owner,"
        " for example with sudo.";
  } else if (error == ENOSPC || error == EDQUOT) {
    message += " The disk is full: free some space and try again.";
  } else if (error == EFBIG) {
    message +=
        " There is not enough space for a file of this size: see `ulimit -f`,"
        " or use another file system.";
  } else if (error == ENOENT) {
    message += " Create the folder " + folderOf(path) + " first.";
  }
  throw Failure(message);
}

} // namespace torch_compat
