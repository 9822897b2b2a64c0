#pragma once

#include <map>
#include <string>
#include <vector>

namespace suite {

// A line of cases.txt, whose head explains the tags.
struct Case {
  std::string name;
  std::map<std::string, std::string> tags;

  bool is(const std::string& tag) const;

  // Whether the tag is there and its list of releases has `release`.
  bool isOn(const std::string& tag, const std::string& release) const;
};

std::vector<Case> readCases(const std::string& path);

} // namespace suite
