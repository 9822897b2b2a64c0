#pragma once

#include <torch/csrc/jit/compat/compat.h>

#include <string>
#include <vector>

namespace torch_compat {

using Action = torch::jit::compat::Finding::Action;

// Findings that differ only in their place.
struct Obstacle {
  struct Place {
    std::string archive;
    std::string source;
  };

  Action action;
  std::string subject;
  std::string detail;
  std::vector<Place> places;

  // The stock runtime takes it, and goes wrong only in rare cases.
  bool isPrecaution() const;
};

// The gravest first, and otherwise as they were found.
std::vector<Obstacle> obstaclesOf(const torch::jit::compat::Report& report);

std::vector<Obstacle> withAction(
    const std::vector<Obstacle>& all,
    Action action);

const char* actionId(Action action); // "raises_if_reached", for --json

// A few indented lines for each. Unless `in_full`, only the first place, in
// short.
std::string describeObstacles(
    const std::vector<Obstacle>& obstacles,
    bool in_full);

} // namespace torch_compat
