#include <torch/csrc/jit/compat/source/unions.h>

#include <torch/csrc/jit/compat/support/features.h>
#include <torch/csrc/jit/compat/support/text.h>

namespace torch {
namespace jit {
namespace compat {

bool UnionRewriter::hasWork(const std::string& source, Release runtime) {
  if (kUnionsSince <= runtime) {
    return false;
  }
  return contains(source, "Union[") || contains(source, "Optional[List[") ||
      contains(source, "Optional[Dict[") ||
      (runtime < kAnyBranchesSince && contains(source, "unchecked_cast(Any"));
}

void UnionRewriter::rewrite() {
  hideCastOperands();
  if (runtime_ < kAnyBranchesSince) {
    hideCastsToAny();
  }
  rewriteAnnotations();
}

// 1.6 optimizes the casts away, and then fails an assertion where branches of
// different types meet.
void UnionRewriter::hideCastsToAny() {
  const size_t count = statement_.tokens().size();
  for (size_t i = 0; i + 4 < count; ++i) {
    if (!statement_.is(i, "unchecked_cast") || !statement_.is(i + 2, "Any")) {
      continue;
    }
    const size_t close = statement_.findBeside(i + 1, ")");
    if (i + 3 < close && close < count) {
      statement_.replace(i, i + 3, "torch.pop(annotate(List[Any], [");
      statement_.replace(close, close, "]))");
    }
  }
}

// Once a function that takes a Union is inlined, the branch for an int may be
// seen to cast a Tensor, and alias analysis fails an assertion.
void UnionRewriter::hideCastOperands() {
  const size_t count = statement_.tokens().size();
  if (statement_.is(0, "def")) {
    takes_union_ = statement_.find(0, count, "Union") < count;
  }
  for (size_t i = 0; takes_union_ && i + 2 < count; ++i) {
    const size_t comma = statement_.is(i, "unchecked_cast")
        ? statement_.findBeside(i + 2, ",")
        : count;
    if (statement_.is(comma, ",") && statement_.is(comma + 2, ")")) {
      statement_.replace(comma, comma, ", torch.pop(annotate(List[Any], [");
      statement_.replace(comma + 2, comma + 2, "])))");
    }
  }
}

void UnionRewriter::rewriteAnnotations() {
  const size_t count = statement_.tokens().size();
  for (size_t i = 0; i + 2 < count; ++i) {
    if (statement_.is(i, "annotate") &&
        (statement_.is(i + 2, "Optional") || statement_.is(i + 2, "Union"))) {
      hintLiteral(i + 2, statement_.findBeside(i + 2, ","));
    }
  }
  if (!statement_.is(1, ":") || statement_.is(2, "Final") ||
      statement_.is(0, "else")) {
    return;
  }
  const size_t equals = statement_.findBeside(1, "=");
  if (equals + 1 >= count) {
    return;
  }
  hintLiteral(2, equals);
  // In `x : Union[int, str] = 1`, the runtime goes by the value's type and
  // not by the annotation, and where branches meet an int and a str have none
  // in common. A cast would be optimized away; a trip through a list is not.
  if (statement_.find(2, equals, "Union") < equals) {
    statement_.replace(1, 1, "= torch.pop(annotate(List[");
    statement_.replace(equals, equals, "], [");
    statement_.insertAfter(count - 1, "]))");
  }
}

// The runtime wants a literal's annotation to be the very List or Dict type,
// so one inside an Optional or a Union gets an `annotate` of its own.
void UnionRewriter::hintLiteral(size_t type, size_t separator) {
  const size_t literal = separator + 1;
  const bool is_list = statement_.is(literal, "[");
  if (!is_list && !statement_.is(literal, "{")) {
    return;
  }
  const size_t inner =
      statement_.find(type, separator, is_list ? "List" : "Dict");
  const size_t inner_end =
      inner < separator ? statement_.findBeside(inner, "]") : separator;
  const size_t literal_end =
      statement_.findBeside(literal, is_list ? "]" : "}");
  if (inner > type && inner_end < separator &&
      literal_end < statement_.tokens().size()) {
    const std::string hint = statement_.text(inner, inner_end);
    statement_.replace(
        literal, literal, "annotate(" + hint + ", " + statement_.text(literal));
    statement_.replace(
        literal_end, literal_end, statement_.text(literal_end) + ")");
  }
}

} // namespace compat
} // namespace jit
} // namespace torch
