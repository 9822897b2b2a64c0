#include <cli/installation/program.h>

#include <cli/installation/elf_file.h>
#include <cli/installation/libtorch_folder.h>
#include <cli/system/failure.h>
#include <cli/system/files.h>
#include <cli/system/process.h>
#include <cli/system/text.h>

#include <sys/stat.h>
#include <unistd.h>

namespace torch_compat {
namespace {

// The loader ignores LD_LIBRARY_PATH and LD_PRELOAD for such a program.
bool changesUser(const std::string& program) {
  struct stat info = {};
  return stat(program.c_str(), &info) == 0 &&
      (((info.st_mode & S_ISUID) != 0 && info.st_uid != getuid()) ||
       ((info.st_mode & S_ISGID) != 0 && info.st_gid != getgid()));
}

// The rules of the search are many, so the loader itself is asked.
std::string askLoader(const std::string& program) {
  std::string listing;
  Process ldd;
  // $ORIGIN is the folder of the real file.
  ldd.arguments = {"ldd", realPath(program)};
  ldd.environment["LC_ALL"] = "C";
  if (changesUser(program)) {
    ldd.environment["LD_LIBRARY_PATH"] = "";
    ldd.environment["LD_PRELOAD"] = "";
  }
  ldd.on_stdout = [&](const std::string& text) { listing += text; };
  std::string complaint;
  ldd.on_stderr = [&](const std::string& text) { complaint += text; };
  if (runProcess(ldd).exit_code != 0) {
    throw Failure(
        "ldd cannot list the libraries of " + program + ": " +
        trim(complaint + listing) +
        "\nStart the program with LIBTORCH_COMPAT=log instead: the drop-in then"
        " reports what it changes.");
  }
  return listing;
}

// A line is "name => path (address)", "name => not found" or "path (address)".
void takeLine(
    const std::string& line,
    LoadedLibraries& loaded,
    std::vector<std::string>& missing) {
  const size_t arrow = line.find(" => ");
  if (endsWith(line, " => not found")) {
    missing.push_back(line.substr(0, arrow));
    return;
  }
  std::string path = line.substr(arrow == std::string::npos ? 0 : arrow + 4);
  path = path.substr(0, path.rfind(" (0x"));
  if (!exists(path)) {
    return;
  }
  path = realPath(folderOf(path)) + "/" + nameOf(path);
  const std::string soname = ElfFile(path).soname();
  if (startsWith(soname, "libtorch_cpu.so")) {
    loaded.torch_cpu = path;
  } else if (startsWith(soname, "libtorch.so")) {
    loaded.torch = path;
  }
  // The fix may be linked into any library that uses LibTorch.
  const bool uses_torch =
      contains(join(ElfFile(path).needed(), " "), "libtorch_cpu.so");
  if (loaded.drop_in.empty() && uses_torch && !dropInVersion(path).empty()) {
    loaded.drop_in = path;
  }
}

} // namespace

std::string findProgram(const std::string& name) {
  if (exists(name)) {
    const bool is_libtorch = startsWith(nameOf(name), "libtorch.so") ||
        startsWith(nameOf(name), "libtorch_cpu.so");
    return isFolder(name) || is_libtorch ? "" : name;
  }
  for (const std::string& folder : split(environmentVariable("PATH"), ':')) {
    if (!contains(name, "/") && isRegularFile(folder + "/" + name)) {
      return folder + "/" + name;
    }
  }
  return "";
}

LoadedLibraries librariesOf(const std::string& program) {
  const ElfFile elf(program);
  if (!elf.valid()) {
    throw Failure(
        program +
            " is no 64-bit program or shared library that can be read. For a"
            " script, name the program that it starts, or the folder of its"
            " LibTorch.",
        kBadUsage);
  }
  LoadedLibraries loaded;
  if (elf.needed().empty()) {
    return loaded;
  }
  if (!dropInVersion(program).empty()) {
    loaded.drop_in = program;
  }
  std::vector<std::string> missing;
  for (const std::string& line : split(askLoader(program), '\n')) {
    takeLine(trim(line), loaded, missing);
  }
  if (!missing.empty()) {
    loaded.problem = "It would not start, because these are not found: " +
        join(missing, ", ") + ". Add their folder to LD_LIBRARY_PATH.";
  }
  return loaded;
}

} // namespace torch_compat
