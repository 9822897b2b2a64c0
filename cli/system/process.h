#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace torch_compat {

// The descriptor on which a child reads its request and writes its reply.
constexpr int kChannel = 3;

struct Process {
  std::vector<std::string> arguments; // The first is looked up on PATH.
  std::map<std::string, std::string> environment; // An empty value unsets.
  std::string request;
  // Whether the processes that it starts must also die with us.
  bool starts_others = false;

  std::function<void(const std::string&)> on_stdout;
  std::function<void(const std::string&)> on_stderr;
  std::function<void()> while_waiting; // Called several times a second.
};

struct ProcessResult {
  int exit_code = -1; // 127 if the program could not be started.
  int signal_number = 0;
  std::string reply;
};

// Runs the process to its end. It dies with us.
ProcessResult runProcess(const Process& process);

// Empty if the variable is not set.
std::string environmentVariable(const char* name);

} // namespace torch_compat
