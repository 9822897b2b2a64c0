#include <cli/commands/commands.h>
#include <cli/installation/default_libtorch.h>
#include <cli/installation/elf_file.h>
#include <cli/installation/libtorch_folder.h>
#include <cli/installation/program.h>
#include <cli/installation/runtime_build.h>
#include <cli/system/files.h>
#include <cli/system/process.h>
#include <cli/system/text.h>

#include <iostream>

// Each function here prints an answer, and returns whether the drop-in is in
// effect.

namespace torch_compat {
namespace {

constexpr char kSwitchedOff[] =
    "LIBTORCH_COMPAT=off is set, which switches it off. Unset that variable.";

bool isSwitchedOff() {
  return environmentVariable("LIBTORCH_COMPAT") == "off";
}

std::string installAdvice(const std::string& folder) {
  return "Install the drop-in there:\n  torch-compat install " +
      shellWord(folder);
}

// Empty if none can be built, which is no reason to withhold the answer.
std::string dropInFor(const std::string& folder) {
  try {
    return buildFor(folder).drop_in;
  } catch (const Failure&) {
    return "";
  }
}

std::string misfit(const std::string& drop_in, const std::string& cpu_library) {
  return drop_in + " was built for LibTorch " + dropInVersion(drop_in) +
      ", and " + cpu_library +
      " is a different build, or was upgraded since. " +
      installAdvice(folderOf(cpu_library));
}

bool reportFolder(const std::string& folder) {
  const std::string library = libraryFile(folder);
  const std::string backup = backupOf(library);
  const std::string uninstall = "  torch-compat uninstall " + shellWord(folder);
  if (!ElfFile(library).valid()) {
    std::cout << "Broken: " << library << " is missing or damaged. "
              << (exists(backup) ? "Put the original back:\n" + uninstall
                                 : "Reinstall LibTorch.")
              << "\n";
    return false;
  }
  const std::string version = dropInVersion(library);
  if (version.empty()) {
    std::cout << "Not installed: " << library << " is the stock library.\n";
    if (!outdatedBackups(folder).empty()) {
      std::cout << "A backup is left over: LibTorch was upgraded or reinstalled"
                   " since the drop-in was installed, or the installation was"
                   " interrupted.\n";
    }
    std::cout << installAdvice(folder) << "\n";
    return false;
  }
  if (!dropInFits(library, cpuLibraryFile(folder))) {
    std::cout << "Installed, but inactive: "
              << misfit(library, cpuLibraryFile(folder))
              << "\nOr take the drop-in out:\n"
              << uninstall << "\n";
    return false;
  }
  std::cout << "Installed: " << library << " is the drop-in for LibTorch "
            << version << ".\n"
            << (exists(backup) ? "The original is kept as " + nameOf(backup)
                               : "There is no original beside it")
            << ".\n";
  const std::string ours = dropInFor(folder);
  if (!ours.empty() && readFile(library) != readFile(ours)) {
    std::cout << "It is another build than this command's. To update it:\n"
              << "  torch-compat install " << shellWord(folder) << "\n";
  }
  if (isSwitchedOff()) {
    std::cout << "But " << kSwitchedOff << "\n";
  }
  return !isSwitchedOff();
}

bool answerNo(const std::string& program, const std::string& reason) {
  std::cout << "No: " << program << " would not load the drop-in.\n"
            << reason << "\n";
  return false;
}

// The linker leaves libtorch.so out under --as-needed, as nothing is called in
// it.
std::string relinkAdvice(
    const std::string& program,
    const std::string& folder) {
  const std::string library = libraryFile(folder);
  const bool installed = !dropInVersion(library).empty();
  std::string advice =
      "It loads libtorch_cpu.so but not libtorch.so, which the linker left out"
      " (--as-needed), so replacing that file has no effect. Do one of these:\n"
      "  link it again with -Wl,--no-as-needed -ltorch\n"
      "  patchelf --add-needed " +
      ElfFile(library).soname() + " " + shellWord(program);
  const std::string drop_in = installed ? library : dropInFor(folder);
  if (!drop_in.empty()) {
    advice +=
        "\n  as a last resort, start it with LD_PRELOAD=" + shellWord(drop_in);
  }
  return installed
      ? advice
      : advice + "\nThe first two need one more step. " + installAdvice(folder);
}

bool reportProgram(const std::string& program) {
  const LoadedLibraries loaded = librariesOf(program);
  if (!loaded.problem.empty()) {
    return answerNo(program, loaded.problem);
  }
  if (loaded.torch_cpu.empty()) {
    return answerNo(
        program,
        "It is not linked against LibTorch's shared libraries. If it opens them"
        " later, as Python, Java and hosts of plug-ins do, give `status` the"
        " plug-in, or the folder of that LibTorch. If LibTorch is linked in"
        " statically, use `torch-compat convert` on the model.");
  }
  const std::string folder = folderOf(loaded.torch_cpu);
  if (loaded.drop_in.empty()) {
    return answerNo(
        program,
        loaded.torch.empty() ? relinkAdvice(program, folder)
                             : "It loads the stock library " + loaded.torch +
                ". " + installAdvice(folderOf(loaded.torch)));
  }
  if (!dropInFits(loaded.drop_in, loaded.torch_cpu)) {
    return answerNo(program, misfit(loaded.drop_in, loaded.torch_cpu));
  }
  if (isSwitchedOff()) {
    return answerNo(
        program, "It finds " + loaded.drop_in + ", but " + kSwitchedOff);
  }
  std::cout << "Yes: in this environment, " << program
            << " would load the drop-in, from " << loaded.drop_in << ".\n";
  return true;
}

} // namespace

ExitCode statusCommand(const Options& options) {
  const std::string program = findProgram(options.libtorch);
  const bool in_effect = program.empty()
      ? reportFolder(chooseLibTorch(options.libtorch))
      : reportProgram(program);
  return in_effect || !options.exit_code ? kSuccess : kFailed;
}

} // namespace torch_compat
