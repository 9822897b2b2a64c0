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
};

// The gravest first.
constexpr ActionName kActionNames[] = {
    {Action::Refused, "refused"},
    {Action::NeedsLibrary, "needs_library"},
    {Action::RaisesIfReached, "raises_if_reached"},
    {Action::AmbiguousMeaning, "ambiguous_meaning"},
    {Action::ChangedMeaning, "changed_meaning"},
    {Action::Backported, "backported"}};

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

// The first place in the exporter's Python, without the folders of the
// exporter's machine. A user does not know the archive's own code.
std::string describeBriefly(const std::vector<Obstacle::Place>& places) {
  const auto known = std::find_if(
      places.begin(), places.end(), [](const Obstacle::Place& place) {
        return !place.source.empty();
      });
  if (known == places.end()) {
    return "in " + counted(places.size(), "place");
  }
  return "at " + known->source.substr(known->source.find_last_of("/\\") + 1) +
      (places.size() > 1 ? " and " + counted(places.size() - 1, "more place")
                         : "");
}

} // namespace

bool Obstacle::isPrecaution() const {
  return startsWith(detail, torch::jit::compat::kPrecaution);
}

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

const char* actionId(Action action) {
  return actionName(action).id;
}

std::string describeObstacles(
    const std::vector<Obstacle>& obstacles,
    bool in_full) {
  std::string text;
  for (const Obstacle& obstacle : obstacles) {
    const std::vector<Obstacle::Place>& places = obstacle.places;
    text += "  " +
        (obstacle.subject == "prim::RaiseException" ? "raise"
                                                    : obstacle.subject);
    if (!in_full && !places.empty()) {
      text += ", " + describeBriefly(places);
    }
    text += "\n";
    if (!obstacle.detail.empty()) {
      text += indent(obstacle.detail, "      ") + "\n";
    }
    for (size_t i = 0; in_full && i < places.size(); ++i) {
      text += "      at " + describePlace(places[i]) + "\n";
    }
  }
  return text;
}

} // namespace torch_compat
