#include <cli/commands/commands.h>
#include <cli/installation/provision.h>
#include <cli/system/text.h>

#include <iomanip>
#include <iostream>

namespace torch_compat {
namespace {

void printColumns(
    const std::string& release,
    const std::string& origin,
    const std::string& size,
    const std::string& cached) {
  std::cout << std::left << std::setw(9) << release << std::setw(25) << origin
            << std::setw(10) << size << cached << "\n";
}

void printTarget(const std::vector<std::string>& fields) {
  const uint64_t builds = std::stoull(fields.at(3));
  std::vector<std::string> cached;
  if (fields.at(2) == "true") {
    cached.emplace_back("the runtime");
  }
  if (builds > 0) {
    cached.push_back(counted(builds, "drop-in"));
  }
  printColumns(
      fields[0],
      fields[1] == "PyPI" ? "PyPI (CUDA build, 5 GB)" : fields[1],
      cached.empty() ? "-" : byteSize(std::stoull(fields.at(4))),
      cached.empty() ? "no" : join(cached, ", "));
}

} // namespace

ExitCode targetsCommand(const Options& options) {
  for (const std::string& release : options.removals) {
    provision({"remove", release});
  }
  std::vector<std::string> lines = split(provision({"list"}), '\n');
  const std::vector<std::string> total = split(lines.back(), '\t');
  lines.pop_back();
  printColumns("Release", "From", "Size", "Cached");
  for (const std::string& line : lines) {
    printTarget(split(line, '\t'));
  }
  std::cout << "\nWith downloads and compilers, that takes "
            << byteSize(std::stoull(total.at(0))) << " in " << total.at(1)
            << ".\nTo free it: torch-compat targets --remove X.Y, or --remove"
               " all\n";
  return kSuccess;
}

} // namespace torch_compat
