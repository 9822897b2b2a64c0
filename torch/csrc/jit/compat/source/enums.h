#pragma once

// LibTorch 1.6 has no Enum. Each becomes a NamedTuple of (type, value, name),
// so that `.value` and `.name` compile unchanged.

#include <map>
#include <string>
#include <vector>

namespace torch {
namespace jit {
namespace compat {

struct EnumMember {
  std::string name;
  std::string literal; // Its value, as the code spells it.
};

// By qualified name.
using Enums = std::map<std::string, std::vector<EnumMember>>;

// What follows the class's name in place of "(Enum):", one field on each line.
std::string enumAsNamedTuple(const std::string& first_literal);

// The expression for one member.
std::string enumMemberAsTuple(
    const std::string& type,
    const EnumMember& member);

// Throws FormatError.
std::string lowerPickledEnums(const std::string& pickle, const Enums& enums);

} // namespace compat
} // namespace jit
} // namespace torch
