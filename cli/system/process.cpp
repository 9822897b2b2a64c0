#include <cli/system/process.h>

#include <cli/system/failure.h>
#include <cli/system/files.h>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

namespace torch_compat {
namespace {

[[noreturn]] void failToStart() {
  throw Failure(
      std::string("cannot start a process: ") + std::strerror(errno) + ".");
}

int waitFor(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

// A stream between us and one descriptor of the child.
struct Connection {
  int number = -1;
  std::function<void(const std::string&)> receive;
  Descriptor ours;
  Descriptor theirs;

  void open(int child_fd, std::function<void(const std::string&)> receiver) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
      failToStart();
    }
    number = child_fd;
    receive = std::move(receiver);
    ours.reset(ends[0]);
    // Above the child's numbers, so that no dup2() overwrites another's source.
    const Descriptor low(ends[1]);
    theirs.reset(fcntl(low.get(), F_DUPFD_CLOEXEC, kChannel + 1));
  }

  void read() {
    char block[1 << 16];
    const ssize_t size = ::read(ours.get(), block, sizeof(block));
    if (size <= 0) {
      ours.reset();
    } else if (receive) {
      receive(std::string(block, size));
    }
  }

  // Sends as much of the rest as fits without waiting.
  void write(const std::string& bytes, size_t& sent) const {
    const ssize_t size = send(
        ours.get(),
        bytes.data() + sent,
        bytes.size() - sent,
        MSG_DONTWAIT | MSG_NOSIGNAL);
    if (size >= 0) {
      sent += size;
    } else if (errno != EAGAIN) {
      sent = bytes.size(); // The child has gone; its status says why.
    }
    if (sent == bytes.size()) {
      shutdown(ours.get(), SHUT_WR);
    }
  }
};

using Connections = std::array<Connection, 3>; // The channel comes first.

[[noreturn]] void becomeChild(
    const Process& process,
    const Connections& connections) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (process.starts_others) {
    setsid();
    std::signal(SIGTERM, SIG_DFL);
  }
  for (const Connection& connection : connections) {
    dup2(connection.theirs.get(), connection.number);
  }
  for (const auto& variable : process.environment) {
    if (variable.second.empty()) {
      unsetenv(variable.first.c_str());
    } else {
      setenv(variable.first.c_str(), variable.second.c_str(), 1);
    }
  }
  std::vector<char*> argv(process.arguments.size() + 1);
  for (size_t i = 0; i < process.arguments.size(); ++i) {
    argv[i] = const_cast<char*>(process.arguments[i].c_str());
  }
  execvp(argv[0], argv.data());
  std::perror(argv[0]);
  _exit(127);
}

// Ends a group of processes if we die while this object lives, even by SIGKILL.
// That takes a process of its own, which waits for a pipe from us to close.
class GroupWatcher {
 public:
  explicit GroupWatcher(pid_t group) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
      failToStart();
    }
    const Descriptor theirs(ends[0]);
    ours_.reset(ends[1]);
    watcher_ = fork();
    if (watcher_ < 0) {
      failToStart();
    }
    if (watcher_ == 0) {
      ours_.reset();
      watch(theirs.get(), group);
    }
  }
  GroupWatcher(const GroupWatcher&) = delete;
  GroupWatcher& operator=(const GroupWatcher&) = delete;

  ~GroupWatcher() {
    kill(watcher_, SIGKILL);
    waitFor(watcher_);
  }

 private:
  [[noreturn]] static void watch(int pipe, pid_t group) {
    constexpr int kTenthsOfGrace = 30;
    setsid(); // Out of the reach of a signal to our group.
    // Whoever reads our output must not wait for the watcher.
    for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
      if (fd != pipe) {
        close(fd);
      }
    }
    std::string nothing;
    readAll(pipe, nothing);
    // Ninja's compilers are in other groups, and it needs time to end them.
    kill(-group, SIGTERM);
    for (int i = 0; i < kTenthsOfGrace && kill(-group, 0) == 0; ++i) {
      usleep(100 * 1000);
    }
    kill(-group, SIGKILL);
    _exit(0);
  }

  Descriptor ours_;
  pid_t watcher_ = -1;
};

void exchange(const Process& process, Connections& connections) {
  constexpr int kTickMilliseconds = 200;
  size_t sent = 0;
  for (bool any_open = true; any_open;) {
    std::array<pollfd, 3> events = {};
    for (size_t i = 0; i < events.size(); ++i) {
      events[i] = {connections[i].ours.get(), POLLIN, 0};
    }
    if (sent < process.request.size()) {
      events[0].events |= POLLOUT;
    }
    const int ready = poll(events.data(), events.size(), kTickMilliseconds);
    if (ready == 0 && process.while_waiting) {
      process.while_waiting();
    }
    if ((events[0].revents & POLLOUT) != 0) {
      connections[0].write(process.request, sent);
    }
    any_open = false;
    for (size_t i = 0; i < events.size(); ++i) {
      if ((events[i].revents & ~POLLOUT) != 0) {
        connections[i].read();
      }
      any_open = any_open || connections[i].ours.get() >= 0;
    }
  }
}

} // namespace

ProcessResult runProcess(const Process& process) {
  ProcessResult result;
  Connections connections;
  connections[0].open(
      kChannel, [&](const std::string& bytes) { result.reply += bytes; });
  connections[1].open(STDOUT_FILENO, process.on_stdout);
  connections[2].open(STDERR_FILENO, process.on_stderr);

  std::signal(SIGCHLD, SIG_DFL); // If ignored, the status would be lost.
  const pid_t child = fork();
  if (child < 0) {
    failToStart();
  }
  if (child == 0) {
    becomeChild(process, connections);
  }
  for (Connection& connection : connections) {
    connection.theirs.reset();
  }
  const auto watcher =
      process.starts_others ? std::make_unique<GroupWatcher>(child) : nullptr;
  exchange(process, connections);

  const int status = waitFor(child);
  if (WIFSIGNALED(status)) {
    result.signal_number = WTERMSIG(status);
  } else {
    result.exit_code = WEXITSTATUS(status);
  }
  return result;
}

std::string environmentVariable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

} // namespace torch_compat
