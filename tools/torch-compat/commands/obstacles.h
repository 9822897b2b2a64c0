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
};

// The gravest first, and otherwise as they were found.
std::vector<Obstacle> obstaclesOf(const torch::jit::compat::Report& report);

std::vector<Obstacle> withAction(
    const std::vector<Obstacle>& all,
    Action action);

const char* actionLabel(Action action); // "raises if reached"
const char* actionId(Action action); // "raises_if_reached", for --json

// A few indented lines for each. Only the first places unless `all_places`.
std::string describeObstacles(
    const std::vector<Obstacle>& obstacles,
    bool all_places);

} // namespace torch_compat
