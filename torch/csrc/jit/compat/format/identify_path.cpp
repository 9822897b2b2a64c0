#include <torch/csrc/jit/compat/format/identify.h>

#include <sys/stat.h>

#include <cerrno>
#include <fstream>
#include <system_error>

namespace torch {
namespace jit {
namespace compat {
namespace {

Identity cannotOpen(int error) {
  if (error == ENOENT || error == ENOTDIR) {
    return notLoadable(
        FileKind::Missing,
        "missing",
        "Check the path. A relative one starts at the program's working "
        "folder.");
  }
  return notLoadable(
      FileKind::Unreadable,
      "unreadable (" + std::generic_category().message(error) + ")",
      "Check the path, and the permissions of the file and its folders.");
}

Identity identifyFolder(const std::string& path) {
  struct stat status {};
  if (stat((path + "/constants.pkl").c_str(), &status) == 0) {
    return notLoadable(
        FileKind::Folder,
        "a folder that holds an unzipped TorchScript archive",
        "Use the file that PyTorch wrote, or pack the folder with `zip -r "
        "model.pt FOLDER`.");
  }
  return notLoadable(
      FileKind::Folder,
      "a folder",
      "Give the path of the model's file, the one that torch.jit.save wrote.");
}

} // namespace

Identity identifyPath(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    return cannotOpen(errno);
  }
  if (S_ISDIR(status.st_mode)) {
    return identifyFolder(path);
  }
  // Opening a pipe would wait for its writer.
  if (!S_ISREG(status.st_mode)) {
    return notLoadable(
        FileKind::Unreadable,
        "a pipe, socket or device",
        "An archive is read from its end, so save it to a regular file first.");
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    return cannotOpen(errno);
  }
  return identify(streamSource(file, status.st_size));
}

} // namespace compat
} // namespace jit
} // namespace torch
