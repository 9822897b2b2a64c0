// Preloaded into the command, this makes its FAULT_AT-th change to the file
// system fail with the errno FAULT_ERRNO, or kills it there if that is 0. With
// FAULT_NO_LINKS, the file system has no hard links.

#include <dlfcn.h>
#include <sys/types.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

namespace {

int setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::atoi(value) : 0;
}

template <typename Result, typename... Arguments>
Result call(const char* name, Arguments... arguments) {
  using Function = Result (*)(Arguments...);
  return reinterpret_cast<Function>(dlsym(RTLD_NEXT, name))(arguments...);
}

bool failsNow() {
  static int changes = 0;
  if (++changes != setting("FAULT_AT")) {
    return false;
  }
  errno = setting("FAULT_ERRNO");
  if (errno == 0) {
    std::raise(SIGKILL);
  }
  return true;
}

} // namespace

extern "C" {

int mkostemp(char* name, int flags) {
  return failsNow() ? -1 : call<int>("mkostemp", name, flags);
}

ssize_t write(int fd, const void* data, size_t size) {
  return fd > 2 && failsNow() ? -1 : call<ssize_t>("write", fd, data, size);
}

int fsync(int fd) {
  return failsNow() ? -1 : call<int>("fsync", fd);
}

int rename(const char* from, const char* to) noexcept {
  return failsNow() ? -1 : call<int>("rename", from, to);
}

int linkat(
    int from_fd,
    const char* from,
    int to_fd,
    const char* to,
    int flags) noexcept {
  if (setting("FAULT_NO_LINKS") != 0) {
    errno = EPERM;
    return -1;
  }
  return failsNow() ? -1 : call<int>("linkat", from_fd, from, to_fd, to, flags);
}

} // extern "C"
