#include <cli/installation/runtime_build.h>

#include <cli/installation/elf_file.h>
#include <cli/installation/libtorch_folder.h>
#include <cli/installation/provision.h>
#include <cli/system/failure.h>
#include <cli/system/files.h>
#include <cli/system/text.h>

#include <algorithm>
#include <functional>

namespace torch_compat {
namespace {

// In a build folder the drop-in lies one level above the worker.
RuntimeBuild buildIn(const std::string& folder) {
  for (const std::string& place : {folder, folderOf(folder)}) {
    for (const std::string& file : matching(place, "libtorch.so*")) {
      const std::string version = dropInVersion(file);
      if (!version.empty() && isRegularFile(folder + "/worker")) {
        return {
            place + "/" + ElfFile(file).soname(), folder + "/worker", version};
      }
    }
  }
  return {};
}

std::vector<std::string> stockDependencies(const std::string& folder) {
  const std::string library = libraryFile(folder);
  return ElfFile(dropInVersion(library).empty() ? library : backupOf(library))
      .needed();
}

// Every copy of one build has the same, wherever it lies.
std::string keyOf(const std::string& folder) {
  return std::to_string(std::hash<std::string>()(
      fingerprintOf(cpuLibraryFile(folder)) +
      join(stockDependencies(folder), " ")));
}

// What CMake is to be given for the LibTorch whose libraries are in `folder`.
std::string rootWithHeaders(const std::string& folder) {
  for (const char* root : {"..", "python3*/*-packages/torch", "../.."}) {
    const std::string header = "/include/torch/script.h";
    for (const std::string& found : matching(folder, root + header)) {
      return realPath(found.substr(0, found.size() - header.size()));
    }
  }
  return "";
}

} // namespace

std::string RuntimeBuild::misfit(const std::string& folder) const {
  if (!dropInFits(drop_in, cpuLibraryFile(folder))) {
    return "it is a different version or build, or was upgraded since";
  }
  const std::vector<std::string> ours = ElfFile(drop_in).needed();
  for (const std::string& name : stockDependencies(folder)) {
    if (std::find(ours.begin(), ours.end(), name) == ours.end()) {
      return "it also loads " + name;
    }
  }
  return "";
}

RuntimeBuild ownBuild() {
  return buildIn(ownPrefix() + "/lib/torch-compat");
}

RuntimeBuild buildFor(const std::string& folder) {
  RuntimeBuild own = ownBuild();
  if (!own.version.empty() && own.misfit(folder).empty()) {
    return own;
  }
  const std::string cached =
      provision({"build", keyOf(folder), rootWithHeaders(folder)});
  if (cached.empty()) {
    throw Failure(
        "no drop-in has been built for the LibTorch in " + folder +
        (own.version.empty() ? ""
                             : ". This command came with one for " +
                 own.version + ", but " + own.misfit(folder)) +
        ".\nBuilding one takes its headers, and it has no include folder. Run"
        " this command on a complete copy of the same build first.");
  }
  RuntimeBuild build = buildIn(cached);
  const std::string misfit =
      build.version.empty() ? "it is damaged" : build.misfit(folder);
  if (!misfit.empty()) {
    throw Failure(
        "the drop-in in " + cached + " does not serve the LibTorch in " +
        folder + ": " + misfit + ". Delete that folder, and see that the" +
        " include and lib folders of your LibTorch belong together.");
  }
  return build;
}

} // namespace torch_compat
