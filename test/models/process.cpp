#include <test/models/process.h>

#include <sys/wait.h>

#include <cstdio>
#include <stdexcept>

namespace suite {

Outcome runProcess(const Command& command) {
  // Aborts of the stock library are expected, and their cores are large.
  std::string line = "ulimit -c 0; exec 2>&1";
  for (const auto& word : command) {
    line += " '";
    for (const char letter : word) {
      line += letter == '\'' ? "'\\''" : std::string(1, letter);
    }
    line += "'";
  }
  FILE* pipe = popen(line.c_str(), "r");
  if (!pipe) {
    throw std::runtime_error("cannot start " + command.front());
  }
  Outcome outcome;
  for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) {
    outcome.output += static_cast<char>(letter);
  }
  const int status = pclose(pipe);
  outcome.status =
      WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return outcome;
}

} // namespace suite
