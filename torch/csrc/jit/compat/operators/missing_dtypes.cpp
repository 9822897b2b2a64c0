#include <torch/csrc/jit/compat/operators/missing_dtypes.h>

#include <torch/csrc/jit/compat/operators/backport_compiler.h>
#include <torch/csrc/jit/compat/operators/rules.h>
#include <torch/csrc/jit/compat/source/text.h>

#include <torch/csrc/jit/ir/constants.h>

#include <algorithm>
#include <cstring>
#include <sstream>

namespace torch {
namespace jit {
namespace compat {
namespace {

// PyTorch's dtypes or its layouts. Releases add to both at the end only.
struct Numbering {
  const char* noun;
  int64_t first_missing; // The runtime has those below this number.
  int64_t first_named;
  const char* names; // From `first_named` on, each followed by a space.

  std::string missingNames() const {
    const char* rest = names;
    // A runtime may have more than are named here.
    for (int64_t number = first_named; number < first_missing && *rest != '\0';
         ++number) {
      rest = std::strchr(rest, ' ') + 1;
    }
    return rest;
  }

  std::string nameOf(int64_t missing) const {
    std::istringstream words(missingNames());
    std::string word;
    for (int64_t number = first_missing; words >> word; ++number) {
      if (number == missing) {
        return "torch." + word;
      }
    }
    return "number " + std::to_string(missing);
  }

  std::string lacks() const {
    return c10::str("LibTorch ", kRuntime.str(), " has no ", noun, " ");
  }

  std::string remedy() const {
    return c10::str(
        ". Export the model with another ", noun, ", or use a newer LibTorch.");
  }
};

constexpr Numbering kDtypes = {
    "dtype",
    static_cast<int64_t>(at::ScalarType::Undefined),
    16,
    "quint4x2 quint2x4 bits1x8 bits2x4 bits4x2 bits8 bits16 float8_e5m2 "
    "float8_e4m3fn float8_e5m2fnuz float8_e4m3fnuz uint16 uint32 uint64 uint1 "
    "uint2 uint3 uint4 uint5 uint6 uint7 int1 int2 int3 int4 int5 int6 int7 "
    "float8_e8m0fnu float4_e2m1fn_x2 bcomplex32 float8_e5m3fnu "};

// Before 1.9, which put sparse_csr in its place, mkldnn had the number 2.
constexpr Numbering kLayouts = {
    "layout",
    runtimeLacks(kCsrLayoutSince)
        ? 2
        : static_cast<int64_t>(at::Layout::NumOptions),
    2,
    "sparse_csr _mkldnn sparse_csc sparse_bsr sparse_bsc jagged "};

// The runtime's parser reads ScalarType and Layout as int, so the name tells.
const Numbering* numberingOf(const std::string& op, const Argument& formal) {
  if (endsWith(formal.name(), "dtype") || op == "aten::can_cast" ||
      op == "aten::promote_types") {
    return &kDtypes;
  }
  return formal.name() == "layout" ? &kLayouts : nullptr;
}

bool isRunTimeNumber(const Value* value) {
  const NodeKind source = value->node()->kind();
  return source != prim::Constant && source != prim::dtype &&
      source != prim::layout && value->type()->kind() != NoneType::Kind &&
      value->type()->isSubtypeOf(OptionalType::create(IntType::get()));
}

bool isMissingNumber(const Value* value, const Numbering& numbering) {
  return value->type()->kind() == IntType::Kind &&
      constant_as<int64_t>(value).value_or(0) >= numbering.first_missing;
}

struct NumberedArgument {
  Value* value;
  const Numbering* numbering;
};

// The call's dtypes and layouts that may be missing. Most calls have no
// candidate, which spares the load the reading of their schemas.
std::vector<NumberedArgument> doubtfulArguments(const Call& call) {
  const auto is_candidate = [](const Call::Argument& argument) {
    return isRunTimeNumber(argument.value) ||
        isMissingNumber(
               argument.value,
               argument.keyword == "layout" ? kLayouts : kDtypes);
  };
  if (std::none_of(
          call.arguments.begin(), call.arguments.end(), is_candidate)) {
    return {};
  }
  std::vector<NumberedArgument> found;
  for (const Binding& binding : Binding::toNewest(call)) {
    const std::vector<Argument>& formals = binding.schema().arguments();
    for (size_t i = 0; i < formals.size(); ++i) {
      const Numbering* numbering = numberingOf(call.op, formals[i]);
      if (numbering != nullptr &&
          binding.atDefault(i, call) != Binding::AtDefault::Yes) {
        found.push_back({binding.emit(i, call), numbering});
      }
    }
    if (!found.empty()) {
      break;
    }
  }
  return found;
}

} // namespace

Value* refuseMissingDtype(Origin& origin, const Call& call) {
  for (const NumberedArgument& argument : doubtfulArguments(call)) {
    const Numbering& numbering = *argument.numbering;
    if (isMissingNumber(argument.value, numbering)) {
      const std::string name =
          numbering.nameOf(*constant_as<int64_t>(argument.value));
      const Plan raise = planRaise(
          Finding::Action::RaisesIfReached,
          numbering.lacks() + name + numbering.remedy(),
          Binding::toNewest(call).at(0).resultType());
      note(origin, raise.action, name, raise.detail, call.loc);
      return raise.emit(call);
    }
  }
  return nullptr;
}

bool guardDtypes(Call& call) {
  bool guarded = false;
  for (const NumberedArgument& argument : doubtfulArguments(call)) {
    if (!isRunTimeNumber(argument.value)) {
      continue;
    }
    const Numbering& numbering = *argument.numbering;
    Value* checked = emitHelper(
        argument.value->type()->kind() == IntType::Kind
            ? "checked_numbering"
            : "checked_optional_numbering",
        call,
        {argument.value,
         call.graph.insertConstant(numbering.first_missing),
         call.graph.insertConstant(numbering.missingNames()),
         call.graph.insertConstant(numbering.lacks()),
         call.graph.insertConstant(numbering.remedy())});
    for (Call::Argument& given : call.arguments) {
      if (given.value == argument.value) {
        given.value = checked;
      }
    }
    guarded = true;
  }
  return guarded;
}

} // namespace compat
} // namespace jit
} // namespace torch
