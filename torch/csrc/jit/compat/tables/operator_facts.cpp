#include <torch/csrc/jit/compat/tables/operator_facts.h>

#include <torch/csrc/jit/compat/support/text.h>
#include <torch/csrc/jit/compat/tables/tables.h>

#include <algorithm>
#include <map>
#include <unordered_map>

namespace torch {
namespace jit {
namespace compat {
namespace {

// Each fact with the arguments that it names.
using Facts = std::map<Fact, std::vector<std::string>>;
using FactsByOperator = std::unordered_map<std::string, Facts>;

FactsByOperator readFacts() {
  const std::unordered_map<std::string, Fact> by_name = {
      {"autocast_reduced", Fact::AutocastReduced},
      {"autocast_full", Fact::AutocastFull},
      {"autocast_full_without_dtype", Fact::AutocastFullWithoutDtype},
      {"autocast_full_on_gpu", Fact::AutocastFullOnGpu},
      {"eager_autocast_reduced", Fact::EagerAutocastReduced},
      {"inaccurate_in_half", Fact::InaccurateInHalf},
      {"backport_accurate_in_half", Fact::BackportAccurateInHalf},
      {"never_upcast", Fact::NeverUpcast},
      {"compares", Fact::Compares},
      {"keeps_dtype", Fact::KeepsDtype},
      {"keeps_float", Fact::KeepsFloat},
      {"promotes", Fact::Promotes},
      {"multiplies", Fact::Multiplies},
      {"gives_bool", Fact::GivesBool},
      {"keeps_rank", Fact::KeepsRank},
      {"broadcasts", Fact::Broadcasts},
      {"takes_sizes", Fact::TakesSizes},
      {"reduces", Fact::Reduces},
      {"convolves", Fact::Convolves},
      {"arithmetic", Fact::Arithmetic},
      {"gives_complex", Fact::GivesComplex},
      {"reshapes_in_place", Fact::ReshapesInPlace},
      {"view_or_copy", Fact::ViewOrCopy},
      {"undeclared_view", Fact::UndeclaredView},
      {"undeclared_view_if_alone", Fact::UndeclaredViewIfAlone},
      {"undeclared_write", Fact::UndeclaredWrite},
      {"draws_random_numbers", Fact::DrawsRandomNumbers},
  };
  FactsByOperator facts;
  for (const char* table : {"operators.txt", "effects.txt"}) {
    for (const std::vector<std::string>& row : tableRows(table)) {
      for (size_t i = 1; i < row.size(); ++i) {
        const std::vector<std::string> sides = split(row[i], '=');
        facts[row[0]][by_name.at(sides[0])] = split(sides.back(), ',');
      }
    }
  }
  for (const std::vector<std::string>& row : tableRows("results.txt")) {
    const auto colon = std::find(row.begin(), row.end(), ":");
    for (auto op = colon + 1; op != row.end(); ++op) {
      for (auto fact = row.begin(); fact != colon; ++fact) {
        facts["aten::" + *op][by_name.at(*fact)];
      }
    }
  }
  return facts;
}

const Facts& factsOf(const std::string& op) {
  static const auto& facts = *new FactsByOperator(readFacts());
  static const auto& none = *new Facts;
  const auto row = facts.find(op);
  return row == facts.end() ? none : row->second;
}

} // namespace

bool hasFact(const std::string& op, Fact fact) {
  return factsOf(op).count(fact) > 0;
}

bool hasFact(const std::string& op, Fact fact, const std::string& argument) {
  const Facts& facts = factsOf(op);
  const auto found = facts.find(fact);
  return found != facts.end() &&
      std::count(found->second.begin(), found->second.end(), argument) > 0;
}

} // namespace compat
} // namespace jit
} // namespace torch
