#include <test/models/cases.h>

#include <torch/csrc/jit/compat/support/release.h>

#include <fstream>
#include <sstream>
#include <stdexcept>

namespace suite {

namespace compat = torch::jit::compat;

bool Case::is(const std::string& tag) const {
  return tags.count(tag) != 0;
}

bool Case::isOn(const std::string& tag, const std::string& release) const {
  compat::Release asked{};
  compat::parseRelease(release, asked);
  std::istringstream ranges(is(tag) ? tags.at(tag) : "");
  for (std::string range; std::getline(ranges, range, ',');) {
    compat::Release first{};
    compat::Release last = compat::kFutureRelease;
    // Without a dash, npos + 1 is zero and both ends are the same.
    const size_t dash = range.find('-');
    compat::parseRelease(range.substr(0, dash), first);
    if (range.back() != '-') {
      compat::parseRelease(range.substr(dash + 1), last);
    }
    if (first <= asked && asked <= last) {
      return true;
    }
  }
  return false;
}

std::vector<Case> readCases(const std::string& path) {
  std::ifstream file(path);
  if (!file) {
    throw std::runtime_error("cannot read " + path);
  }
  std::vector<Case> cases;
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    Case entry;
    if (!(words >> entry.name) || entry.name[0] == '#') {
      continue;
    }
    for (std::string word; words >> word;) {
      const auto equals = word.find('=');
      entry.tags[word.substr(0, equals)] = word.substr(equals + 1);
    }
    cases.push_back(entry);
  }
  return cases;
}

} // namespace suite
