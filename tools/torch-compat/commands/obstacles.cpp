#include <tools/torch-compat/commands/obstacles.h>

#include <tools/torch-compat/system/text.h>

#include <algorithm>
#include <iterator>
#include <map>

namespace torch_compat {
namespace {

struct ActionName {
  Action action;
  const char* id;
  const char* label;
};

// The gravest first.
constexpr ActionName kActionNames[] = {
    {Action::Refused, "refused", "refused"},
    {Action::NeedsLibrary, "needs_library", "needs a library"},
    {Action::RaisesIfReached, "raises_if_reached", "raises if reached"},
    {Action::AmbiguousMeaning, "ambiguous_meaning", "ambiguous meaning"},
    {Action::ChangedMeaning, "changed_meaning", "changed meaning"},
    {Action::Backported, "backported", "backported"}};

const ActionName& actionName(Action action) {
  return *std::find_if(
      std::begin(kActionNames),
      std::end(kActionNames),
      [&](const ActionName& name) { return name.action == action; });
}

std::string describePlace(const Obstacle::Place& place) {
  if (place.source.empty() || place.archive.empty()) {
    return place.source + place.archive;
  }
  return place.source + " (" + place.archive + ")";
}

} // namespace

std::vector<Obstacle> obstaclesOf(const torch::jit::compat::Report& report) {
  std::vector<Obstacle> obstacles;
  for (const ActionName& name : kActionNames) {
    std::map<std::pair<std::string, std::string>, size_t> indices;
    for (const auto& finding : report.findings) {
      if (finding.action != name.action) {
        continue;
      }
      const auto index =
          indices.insert({{finding.subject, finding.detail}, obstacles.size()});
      if (index.second) {
        obstacles.push_back(
            {finding.action, finding.subject, finding.detail, {}});
      }
      if (!finding.archive_place.empty() || !finding.source_place.empty()) {
        obstacles[index.first->second].places.push_back(
            {finding.archive_place, finding.source_place});
      }
    }
  }
  return obstacles;
}

std::vector<Obstacle> withAction(
    const std::vector<Obstacle>& all,
    Action action) {
  std::vector<Obstacle> some;
  std::copy_if(
      all.begin(),
      all.end(),
      std::back_inserter(some),
      [&](const Obstacle& obstacle) { return obstacle.action == action; });
  return some;
}

const char* actionLabel(Action action) {
  return actionName(action).label;
}

const char* actionId(Action action) {
  return actionName(action).id;
}

std::string describeObstacles(
    const std::vector<Obstacle>& obstacles,
    bool all_places) {
  constexpr size_t kPlacesShown = 3;
  std::string text;
  for (const Obstacle& obstacle : obstacles) {
    text +=
        "  " + obstacle.subject + ": " + actionLabel(obstacle.action) + "\n";
    if (!obstacle.detail.empty()) {
      text += indent(obstacle.detail, "      ") + "\n";
    }
    const size_t count = obstacle.places.size();
    // "and 1 more place" would take as much room as that place.
    const size_t shown =
        all_places || count <= kPlacesShown + 1 ? count : kPlacesShown;
    for (size_t i = 0; i < shown; ++i) {
      text += "      at " + describePlace(obstacle.places[i]) + "\n";
    }
    if (shown < count) {
      text += "      and " + counted(count - shown, "more place") +
          " (check --all lists them)\n";
    }
  }
  return text;
}

} // namespace torch_compat
