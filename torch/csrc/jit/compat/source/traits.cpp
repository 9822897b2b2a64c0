#include <torch/csrc/jit/compat/source/traits.h>

#include <torch/csrc/jit/compat/support/text.h>
#include <torch/csrc/jit/compat/tables/operator_facts.h>

namespace torch {
namespace jit {
namespace compat {

void CodeTraits::addCode(const std::string& source) {
  writes_in_place |= contains(source, " out=");
  for (size_t open = source.find('('); open != std::string::npos;
       open = source.find('(', open + 1)) {
    size_t start = open;
    while (start > 0 && isInName(source[start - 1])) {
      --start;
    }
    // What is before the dot does not matter: other libraries name theirs
    // alike.
    if (start > 0 && source[start - 1] == '.') {
      addCall("aten::" + source.substr(start, open - start));
    }
  }
}

void CodeTraits::addCall(const std::string& op) {
  writes_in_place |= endsWith(op, "__") ? startsWith(op, "aten::__i") &&
          !isOneOf(op, {"aten::__is__", "aten::__isnot__", "aten::__init__"})
                                        : endsWith(op, "_");
  asks_about_autocast |= startsWith(op, "aten::is_autocast_");
  reshapes_in_place |= hasFact(op, Fact::ReshapesInPlace);
  makes_complex |= startsWith(op, "aten::fft_") || endsWith(op, "complex") ||
      hasFact(op, Fact::GivesComplex);
}

} // namespace compat
} // namespace jit
} // namespace torch
