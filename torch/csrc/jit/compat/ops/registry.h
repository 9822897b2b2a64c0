#pragma once

// The changes between releases, as backports/ and upgraders.script declare
// them. Backports bring a newer operator to an older runtime, and upgraders an
// older one to a newer runtime. CONTRIBUTING.md describes their form.

#include <torch/csrc/jit/compat/source/statements.h>
#include <torch/csrc/jit/compat/source/traits.h>
#include <torch/csrc/jit/compat/support/release.h>

#include <string>
#include <unordered_map>
#include <vector>

namespace torch {
namespace jit {
namespace compat {

class Registry;

struct Backport {
  struct Parameter {
    std::string name;
    std::string annotation;
  };

  std::string name;
  std::vector<Parameter> parameters;
  std::string header; // From `def` to the colon.
  std::string body;
  std::string file;
  size_t line; // The one before the body.

  // Where `*rest` stood: it takes the operator's positional arguments from that
  // one on, and is not among `parameters`.
  size_t rest_from;
  static constexpr size_t kNoRest = -1;

  const Registry* registry; // Of its file.
};

// One operator named by one decorator.
struct BackportUse {
  enum class Kind {
    Missing,
    Fix,
    Changed,
    Refined,
    Gradient,
    Subgradient,
    OlderMeaning,
    OlderSubgradient,
    Faster,
    Upgrader,
  };

  Kind kind;
  const Backport* function = nullptr;
  // The release that made the change. A runtime before it needs the newer
  // behavior supplied, and one from it on the older.
  Release fixed_in = kFutureRelease;
  Release broken_from = {1, 0};
  // For a meaning, the function that tells at run time whether the two differ
  // for a call. Without one, both are computed and compared. For a gradient,
  // the one that tells whether the runtime's needs replacing. For a faster
  // form, the one that tells whether it wins.
  std::string when;
  // A function of arguments that are no tensors. Where they are constants and
  // it says no, the change does not concern the call.
  std::string only_if;
  // So few calls are affected that it is reported as an edge case.
  bool rare = false;
  // Spares the archives in which no call makes a complex tensor.
  bool complex_only = false;
  // Spares a faster form the calls in which this argument is known to be 1, as
  // it is by default.
  std::string unless_one;

  bool givesOnlyGradient() const {
    return kind == Kind::Gradient || kind == Kind::Subgradient ||
        kind == Kind::OlderSubgradient;
  }
  bool isForNewerRuntimes() const {
    return kind == Kind::OlderMeaning || kind == Kind::OlderSubgradient;
  }
};

class Registry {
 public:
  using Decorations = std::vector<std::pair<std::string, BackportUse>>;

  // Of the embedded files, read at the first call.
  static const Registry& get();

  // Of the user's file, which may have only helpers and @backport functions.
  // Throws FormatError or LimitError.
  static const Registry& ofUser(
      const std::string& file,
      const std::string& text);

  bool isUsers() const {
    return is_users_;
  }
  // Adds what the user's functions do.
  void addTraitsTo(CodeTraits& traits) const;

  // Operators go by their qualified names, such as "aten::pad".
  const std::vector<BackportUse>& uses(const std::string& op) const;
  // These are not among the uses.
  const std::vector<BackportUse>& fasterForms(const std::string& op) const;
  // Nor are these. Their operators have an overload: "aten::matrix_rank.tol".
  const Decorations& upgraders() const {
    return upgraders_;
  }
  const std::string* aliasTarget(const std::string& op) const;
  const Backport* function(const std::string& name) const;

 private:
  using UsesByOperator =
      std::unordered_map<std::string, std::vector<BackportUse>>;

  static const std::vector<BackportUse>& find(
      const UsesByOperator& all,
      const std::string& op);
  void read(const std::string& file, const std::string& source);
  Backport& define(
      const std::string& file,
      const Statement& header,
      Decorations& decorations);

  bool is_users_ = false;
  std::unordered_map<std::string, Backport> functions_;
  UsesByOperator uses_;
  UsesByOperator faster_forms_;
  Decorations upgraders_;
  std::unordered_map<std::string, std::string> aliases_;
};

} // namespace compat
} // namespace jit
} // namespace torch
