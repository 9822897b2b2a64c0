#pragma once

#include <cli/system/files.h>

#include <string>

namespace torch_compat {

// A file that is written beside its destination and then renamed, so that the
// destination is always whole and its other hard links never change. Without
// commit() it is removed, also on Ctrl-C. One may exist at a time.
class StagedFile {
 public:
  explicit StagedFile(std::string destination);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  const std::string& path() const {
    return path_;
  }
  void write(const std::string& bytes);
  // Takes the permissions of `other` and, where we may, its owner.
  void copyAccessFrom(const std::string& other);
  void commit();

 private:
  std::string destination_;
  std::string path_;
  Descriptor file_;
};

// Removes what killed commands have left in `folder`, but for those in `kept`.
void removeAbandonedFiles(
    const std::string& folder,
    const std::vector<std::string>& kept = {});

// Makes the renames in `folder` survive a power cut.
void syncFolder(const std::string& folder);

} // namespace torch_compat
