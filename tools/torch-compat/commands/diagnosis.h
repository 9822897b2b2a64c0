#pragma once

#include <tools/torch-compat/commands/obstacles.h>
#include <tools/torch-compat/commands/runtime.h>

#include <string>
#include <vector>

namespace torch_compat {

// All that `check` finds out.
struct Diagnosis {
  enum class Verdict { AsItIs, WithDropIn, NotAtAll };

  compat::Identity file;
  Reply drop_in;
  Reply stock; // Tried only if the drop-in loads the model.
  std::vector<Obstacle> obstacles;
  Verdict verdict = Verdict::NotAtAll;
  std::vector<std::string> next_steps;

  bool has(Action action) const {
    return !withAction(obstacles, action).empty();
  }
};

Diagnosis diagnose(const Options& options);

} // namespace torch_compat
