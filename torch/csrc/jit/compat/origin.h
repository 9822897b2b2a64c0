#pragma once

// The runtime compiles more than archives: optimiser passes, builtins and the
// user's own scripts reach the same seams, on any thread. So the text that we
// hand it ends in a comment that names its Origin, and a seam finds that
// through the SourceRange. Once the load is over the name leads nowhere, and
// later passes get the stock operators. The comment also gives the oldest and
// the newest release that may have written the code, which the optimiser's
// seams need.

#include <torch/csrc/jit/compat/compat.h>

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace torch {
namespace jit {

struct Graph;

namespace compat {

class Origin {
 public:
  enum class Kind { Archive, Backport };

  // No tag is longer.
  static constexpr size_t kTagSize = 56;

  static std::shared_ptr<Origin> create(Kind kind);

  // The living origin whose tag ends the text, or null.
  static std::shared_ptr<Origin> ofText(const std::string& tail);

  // Whether the text ends in the tag of a backport, or of an archive that may
  // be from after `runtime`. This outlasts the origin.
  static bool mayBeNewer(const std::string& tail, Release runtime);

  // Whether it ends in the tag of an archive that is surely from after it.
  static bool isNewer(const std::string& tail, Release runtime);

  static bool anyExists();

  Origin(Kind kind, uint64_t id);
  ~Origin();
  Origin(const Origin&) = delete;
  Origin& operator=(const Origin&) = delete;

  std::string tag() const;

  bool isBackport() const {
    return kind_ == Kind::Backport;
  }

  // A finding's place costs time to work out, and mostly nobody asks.
  bool wantsPlaces() const;

  bool keepsGoing() const {
    return inspected_ && keep_going_;
  }

  void add(Finding finding);

  // Ends the load. The report goes to the thread's Inspection if there is one;
  // otherwise this returns what the user has to be warned of.
  std::vector<std::string> finish();

  Report report;
  // Whether it was a .pt2. Its exporter ran that without TorchScript's
  // optimiser, so to the optimiser's seams it is newer than any runtime.
  bool is_translated = false;
  // Whether a call that has been compiled so far makes a complex tensor.
  bool makes_complex = false;
  // Whether one changes the shape of a tensor in place.
  bool reshapes_in_place = false;
  // Whether the archive holds tensors in half or bfloat16, or casts to them.
  bool has_low_precision = false;
  // Whether it has `with torch.autocast`, and then each function's graph as it
  // was before resolveAutocast.
  bool has_autocast = false;
  std::map<std::shared_ptr<Graph>, std::shared_ptr<Graph>> marked_graphs;

 private:
  std::string subjects(Finding::Action action) const;

  Kind kind_;
  uint64_t id_;
  bool inspected_;
  bool keep_going_;
  std::set<std::string> seen_;
};

} // namespace compat
} // namespace jit
} // namespace torch
