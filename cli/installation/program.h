#pragma once

#include <string>

namespace torch_compat {

// The program or plug-in that `name` stands for, also on PATH. Empty if it is
// none: a folder, one of LibTorch's own libraries, or nothing at all.
std::string findProgram(const std::string& name);

// What the dynamic loader would give a program in our environment. A path is
// empty if there would be no such library.
struct LoadedLibraries {
  std::string torch;
  std::string torch_cpu;
  std::string drop_in; // Under any name, or the program itself.
  std::string problem; // Why the program would not start.
};

// Does not run the program.
LoadedLibraries librariesOf(const std::string& program);

} // namespace torch_compat
