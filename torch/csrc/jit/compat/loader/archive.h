#pragma once

// A TorchScript archive while it is being read: gives the runtime each record
// in a form that it understands.

#include <torch/csrc/jit/compat/core/load_context.h>
#include <torch/csrc/jit/compat/format/file_kind.h>
#include <torch/csrc/jit/compat/source/rewrite.h>

#include <functional>
#include <memory>
#include <string>
#include <unordered_map>

namespace torch {
namespace jit {
namespace compat {

class Archive {
 public:
  // Reads a record as it is stored.
  using Read = std::function<std::string(const std::string& name)>;

  Archive(Identity identity, ByteSource bytes, Read read);

  // The reader checks the version as it opens the file. From then on it gets
  // the stored records unless a load begins, because PyTorch also opens an
  // archive to copy it, as `_backport_for_mobile` does.
  enum class Stage { Opening, Open, Loading };
  Stage stage = Stage::Opening;

  static bool isVersionRecord(const std::string& name);

  const std::string& root() const {
    return identity_.root;
  }

  // False for a record that the runtime can have as it is. Throws c10::Error
  // for an archive that must be refused.
  bool translate(const std::string& name, std::string& record);

  // Whether a pickle that was read needs a TensorAssembler.
  bool hasTensorsInParts() const {
    return has_tensors_in_parts_;
  }

  // Has the code spell out CONSTANTS.c<index>.
  void inlineConstant(size_t index, std::string literal);

  LoadContext& context() const {
    return *context_;
  }

  [[noreturn]] void refuse(
      const std::string& subject,
      const std::string& why,
      Finding::Kind kind = Finding::Kind::Unloadable);

  // Hands over the report, or warns.
  void finish();

 private:
  void checkLimits();
  void checkChecksums();
  void checkByteOrder();
  void describePt2();
  void noteDevices(const std::string& pickle);
  std::string open();
  const std::string& codeReadAhead(const std::string& name);
  std::string readCode(const std::string& name);
  const Declarations& declarations();
  void readUsersBackports();
  std::string translateCode(const std::string& name);
  std::string translateDebug(const std::string& name);
  std::string translatePickle(const std::string& name);

  Identity identity_;
  ByteSource bytes_;
  Read read_;
  std::shared_ptr<LoadContext> context_;
  bool has_tensors_in_parts_ = false;
  bool declarations_read_ = false;
  Declarations declarations_;
  std::unordered_map<std::string, std::string> code_read_ahead_;
  std::unordered_map<std::string, std::vector<TextEdit>> edits_;
};

} // namespace compat
} // namespace jit
} // namespace torch
