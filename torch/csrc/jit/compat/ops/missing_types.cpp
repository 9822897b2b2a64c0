#include <torch/csrc/jit/compat/ops/missing_types.h>

#include <torch/csrc/jit/compat/ops/backport_compiler.h>
#include <torch/csrc/jit/compat/ops/missing_dtypes.h>
#include <torch/csrc/jit/compat/ops/traced_numbers.h>
#include <torch/csrc/jit/compat/source/rewrite.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <ATen/Functions.h>
#include <torch/csrc/jit/ir/constants.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

// Calls that take a key into a dictionary have backports. These are the calls
// that need to know which dictionaries have bool keys.
Value* emitWithBoolKeys(const Call& call) {
  if (call.arguments.size() != 1) {
    return nullptr;
  }
  Value* self = call.arguments[0].value;
  if (call.op == std::string("aten::") + kDictKeyOperator) {
    if (self->type()->kind() != BoolType::Kind) {
      return self;
    }
    call.context.note(
        Finding::Kind::MissingFeature,
        "Dict with bool keys",
        "Its type is read as one with int keys.",
        call.loc);
    return emitHelper("bool_key", call, {self})->setType(boolKeyType());
  }
  const auto dict = self->type()->cast<DictType>();
  if (!dict || dict->getKeyType().get() != boolKeyType().get()) {
    return nullptr;
  }
  if (isOneOf(call.op, {"aten::copy", "aten::dict"})) {
    return call.as("aten::copy").emitStock()->setType(dict);
  }
  if (isOneOf(call.op, {"aten::keys", "aten::items", "aten::popitem"})) {
    const Symbol op = Symbol::fromQualString(call.op);
    return emitHelper(c10::str(op.toUnqualString(), "_as_bools"), call, {self});
  }
  return nullptr;
}

// False for a call such as `str` or `append`, which takes any value as it is.
bool takesScalars(const Call& call) {
  const std::vector<Binding> bindings = Binding::toNewest(call);
  if (bindings.empty()) {
    return true;
  }
  const FunctionSchema& schema = bindings[0].schema();
  return std::any_of(
      schema.arguments().begin(),
      schema.arguments().end(),
      [](const Argument& formal) {
        return formal.type()->isSubtypeOf(
            OptionalType::create(NumberType::get()));
      });
}

// Whether True gives the call's result another dtype than 1 does.
Value* emitResultIsBool(const Call& call) {
  Value* first = call.arguments[0].value;
  if (isOneOf(call.op, {"aten::add", "aten::mul"}) &&
      first->type()->isSubtypeOf(TensorType::get())) {
    return emitHelper("holds_bools", call, {first});
  }
  const bool has_dtype = std::any_of(
      call.arguments.begin(),
      call.arguments.end(),
      [](const Call::Argument& argument) {
        return argument.keyword == "dtype" &&
            argument.value->type()->kind() != NoneType::Kind;
      });
  return call.graph.insertConstant(call.op == "aten::full" && !has_dtype);
}

// The backport of `item` gives True and False, which no operator takes for a
// Scalar before 1.9.
bool guardBoolScalars(Call& call) {
  bool guarded = false;
  for (Call::Argument& argument : call.arguments) {
    if (argument.value->type()->kind() == NumberType::Kind &&
        takesScalars(call)) {
      argument.value = emitHelper(
          "scalar_without_bool",
          call,
          {argument.value, emitResultIsBool(call)});
      guarded = true;
    }
  }
  return guarded;
}

// The optimizer makes a scalar of a constant of no dimensions in arithmetic,
// which is how a trace holds `x * 1j`, and 1.6 compares all constants with each
// other. Neither works for complex numbers, so they are kept as real pairs.
bool guardComplexConstants(Call& call) {
  bool guarded = false;
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    Value*& value = call.arguments[i].value;
    Node* node = value->node();
    if (node->kind() != prim::Constant || value->hasUses() ||
        !value->type()->isSubtypeOf(TensorType::get())) {
      continue;
    }
    const at::Tensor tensor = node->t(attr::value);
    const bool is_scalar = tensor.dim() == 0 && isPlaceOfNumber(call, i);
    if (!tensor.is_complex() ||
        !(is_scalar || runtimeIsIn(kComparesAllConstants))) {
      continue;
    }
    node->t_(attr::value, at::view_as_real(tensor));
    value->setType(TensorType::get());
    value = is_scalar
        ? emitHelper(
              "complex_scalar_beside", call, {call.arguments[0].value, value})
        : emitHelper("complex_constant", call, {value});
    guarded = true;
  }
  return guarded;
}

bool mayHaveNewerTypes(const LoadContext& context) {
  return !context.isBackport() && context.mayBeNewer();
}

} // namespace

const TypePtr& boolKeyType() {
  static const auto& type =
      *new TypePtr(std::make_shared<IntType>(*IntType::get()));
  return type;
}

Value* emitMissingType(const Call& call) {
  if (runtimeLacks(kBoolKeysSince) && !call.context.isBackport()) {
    if (Value* result = emitWithBoolKeys(call)) {
      return result;
    }
  }
  return mayHaveNewerTypes(call.context) ? refuseMissingDtype(call) : nullptr;
}

bool guardTypes(Call& call) {
  if (!mayHaveNewerTypes(call.context)) {
    return false;
  }
  bool guarded = guardDtypes(call);
  if (runtimeLacks(kComplexSince)) {
    guarded |= guardComplexConstants(call);
  }
  if (runtimeLacks(kBoolScalarsSince) &&
      kBoolScalarsSince <= call.context.report.oldest_exporter) {
    guarded |= guardBoolScalars(call);
  }
  return guarded;
}

} // namespace compat
} // namespace jit
} // namespace torch
