#include <torch/csrc/jit/compat/tables/operator_facts.h>

#include <torch/csrc/jit/compat/tables/tables.h>

#include <algorithm>
#include <unordered_map>

namespace torch {
namespace jit {
namespace compat {
namespace {

using FactsByOperator = std::unordered_map<std::string, std::vector<Fact>>;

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
      {"float32_by_default", Fact::Float32ByDefault},
      {"gives_float", Fact::GivesFloat},
      {"keeps_float", Fact::KeepsFloat},
      {"arithmetic", Fact::Arithmetic},
      {"gives_complex", Fact::GivesComplex},
      {"reshapes_in_place", Fact::ReshapesInPlace},
      {"view_or_copy", Fact::ViewOrCopy},
      {"undeclared_view", Fact::UndeclaredView},
      {"undeclared_random", Fact::UndeclaredRandom},
  };
  FactsByOperator facts;
  for (const std::vector<std::string>& row : tableRows("operators.txt")) {
    for (size_t i = 1; i < row.size(); ++i) {
      facts[row[0]].push_back(by_name.at(row[i]));
    }
  }
  return facts;
}

} // namespace

bool hasFact(const std::string& op, Fact fact) {
  static const auto& facts = *new FactsByOperator(readFacts());
  const auto row = facts.find(op);
  return row != facts.end() &&
      std::count(row->second.begin(), row->second.end(), fact) > 0;
}

} // namespace compat
} // namespace jit
} // namespace torch
