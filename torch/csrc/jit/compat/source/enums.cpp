#include <torch/csrc/jit/compat/source/enums.h>

#include <torch/csrc/jit/compat/format/pickle.h>
#include <torch/csrc/jit/compat/support/errors.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <sstream>

namespace torch {
namespace jit {
namespace compat {
namespace {

bool hasValue(const EnumMember& member, const PickleOp& value) {
  if (value.opcode == PickleOpcode::BinUnicode) {
    return member.literal == quote(value.str());
  }
  if (value.opcode == PickleOpcode::BinFloat) {
    double number = 0;
    std::memcpy(&number, &value.number, sizeof(number));
    std::istringstream literal(member.literal);
    literal.imbue(std::locale::classic());
    double stated = 0;
    return literal >> stated && stated == number;
  }
  return member.literal == std::to_string(value.number);
}

const std::string& nameOf(
    const std::vector<EnumMember>& members,
    const PickleOp& value) {
  for (const EnumMember& member : members) {
    if (hasValue(member, value)) {
      return member.name;
    }
  }
  throw FormatError("it holds a value that is no member of its Enum");
}

Enums::const_iterator enumOf(const PickleOp& op, const Enums& enums) {
  if (op.opcode != PickleOpcode::Global) {
    return enums.end();
  }
  std::string name = op.str();
  std::replace(name.begin(), name.end(), '\n', '.');
  return enums.find(name);
}

} // namespace

std::string enumAsNamedTuple(const std::string& first_literal) {
  const char* type = "int";
  if (startsWith(first_literal, "\"")) {
    type = "str";
  } else if (first_literal.find_first_of(".e") != std::string::npos) {
    type = "float";
  }
  return std::string("(NamedTuple):\n  type : str\n  value : ") + type +
      "\n  name : str";
}

std::string enumMemberAsTuple(
    const std::string& type,
    const EnumMember& member) {
  return type + "(" + quote(type) + ", " + member.literal + ", " +
      quote(member.name) + ")";
}

// A member is pickled as its class, its value and Reduce. The class becomes a
// string where it stands, which keeps the memo's numbering.
std::string lowerPickledEnums(const std::string& pickle, const Enums& enums) {
  PickleOp below_top;
  PickleOp top;
  const auto edit =
      [&](const PickleOp& op, const PickleOp& value, std::string& out) {
        const auto declared = enumOf(op, enums);
        const auto called = op.opcode == PickleOpcode::Reduce
            ? enumOf(below_top, enums)
            : enums.end();
        if (declared != enums.end()) {
          appendString(out, declared->first);
        } else if (called != enums.end()) {
          appendString(out, nameOf(called->second, top));
          appendOpcode(out, PickleOpcode::Tuple3);
        }
        below_top = top;
        top = value;
        return declared != enums.end() || called != enums.end();
      };
  return rewritePickle(pickle.data(), pickle.size(), edit);
}

} // namespace compat
} // namespace jit
} // namespace torch
