#include <torch/csrc/jit/compat/ops/missing_dtypes.h>

#include <torch/csrc/jit/compat/ops/backport_compiler.h>
#include <torch/csrc/jit/compat/ops/plans.h>
#include <torch/csrc/jit/compat/support/text.h>
#include <torch/csrc/jit/compat/tables/dtypes.h>

#include <torch/csrc/jit/ir/constants.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

// PyTorch's dtypes or its layouts. Releases add to both at the end only.
struct Numbering {
  const char* noun;
  int64_t first_missing; // The runtime has those below this number.
  std::vector<std::string> names; // By number.

  // For the check at run time: each is followed by a space.
  std::string missingNames() const {
    std::string text;
    for (size_t number = first_missing; number < names.size(); ++number) {
      text += names[number] + " ";
    }
    return text;
  }

  std::string nameOf(int64_t number) const {
    return static_cast<size_t>(number) < names.size()
        ? "torch." + names[number]
        : "number " + std::to_string(number);
  }

  std::string lacks() const {
    return c10::str("LibTorch ", kRuntime.str(), " has no ", noun, " ");
  }

  std::string remedy() const {
    return c10::str(
        ". Export the model with another ", noun, ", or use a newer LibTorch.");
  }
};

const Numbering& dtypeNumbering() {
  static const auto& numbering = *new Numbering{
      "dtype",
      static_cast<int64_t>(at::ScalarType::Undefined),
      fmap(allDtypes(), [](const Dtype& dtype) {
        return std::string(dtype.name);
      })};
  return numbering;
}

// Before 1.9, which put sparse_csr in its place, mkldnn had the number 2.
const Numbering& layoutNumbering() {
  static const auto& numbering = *new Numbering{
      "layout",
      runtimeLacks(kCsrLayoutSince)
          ? 2
          : static_cast<int64_t>(at::Layout::NumOptions),
      {"strided",
       "sparse_coo",
       "sparse_csr",
       "_mkldnn",
       "sparse_csc",
       "sparse_bsr",
       "sparse_bsc",
       "jagged"}};
  return numbering;
}

// The runtime's parser reads ScalarType and Layout as int, so the name tells.
const Numbering* numberingOf(const std::string& op, const Argument& formal) {
  if (endsWith(formal.name(), "dtype") || op == "aten::can_cast" ||
      op == "aten::promote_types") {
    return &dtypeNumbering();
  }
  return formal.name() == "layout" ? &layoutNumbering() : nullptr;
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
               argument.keyword == "layout" ? layoutNumbering()
                                            : dtypeNumbering());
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

Value* refuseMissingDtype(const Call& call) {
  for (const NumberedArgument& argument : doubtfulArguments(call)) {
    const Numbering& numbering = *argument.numbering;
    if (isMissingNumber(argument.value, numbering)) {
      const std::string name =
          numbering.nameOf(*constant_as<int64_t>(argument.value));
      const Plan raise = planRaise(
          Finding::Kind::NoBackport,
          numbering.lacks() + name + numbering.remedy(),
          Binding::toNewest(call).at(0).resultType());
      call.context.note(raise.kind, name, raise.detail, call.loc);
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
