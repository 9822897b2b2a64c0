#pragma once

#include <cli/commands/findings.h>
#include <cli/commands/runtime.h>

#include <string>
#include <vector>

namespace torch_compat {

// All that `check` finds out.
struct Diagnosis {
  enum class Verdict { AsItIs, WithDropIn, NotAtAll };

  compat::Identity file;
  Reply drop_in;
  Reply stock; // Tried only if the drop-in loads the model.
  std::vector<FindingGroup> findings;
  Verdict verdict = Verdict::NotAtAll;
  std::vector<std::string> next_steps;

  bool has(Kind kind) const {
    return !ofKind(findings, kind).empty();
  }
};

Diagnosis diagnose(const Options& options);

} // namespace torch_compat
