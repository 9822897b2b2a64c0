#include <test/models/cases.h>

#include <fstream>
#include <sstream>
#include <stdexcept>

namespace suite {
namespace {

// Every runtime is a 1.x.
int minorOf(const std::string& release) {
  return std::stoi(release.substr(2));
}

} // namespace

bool Case::is(const std::string& tag) const {
  return tags.count(tag) != 0;
}

bool Case::isOn(const std::string& tag, const std::string& release) const {
  std::istringstream ranges(is(tag) ? tags.at(tag) : "");
  for (std::string range; std::getline(ranges, range, ',');) {
    // Without a dash, npos + 1 is zero and both ends are the same.
    const auto last = range.substr(range.find('-') + 1);
    if (minorOf(range) <= minorOf(release) &&
        minorOf(release) <= minorOf(last)) {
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
