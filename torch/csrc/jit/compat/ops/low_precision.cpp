#include <torch/csrc/jit/compat/ops/low_precision.h>

#include <torch/csrc/jit/compat/ops/backport_compiler.h>
#include <torch/csrc/jit/compat/support/text.h>
#include <torch/csrc/jit/compat/tables/dtypes.h>
#include <torch/csrc/jit/compat/tables/operator_facts.h>

#include <algorithm>
#include <cstdint>

namespace torch {
namespace jit {
namespace compat {
namespace {

// Where a call is computed in float32 if it gets half or bfloat16.
enum class Upcast { Never, OnTheCpu, Everywhere };

// Arguments that may be in float32 beside an input that is not, and that leave
// the result in the input's dtype.
bool isAuxiliary(const std::string& argument) {
  return isOneOf(
      argument,
      {"weight",
       "bias",
       "running_mean",
       "running_var",
       "attn_mask",
       "mask",
       "rois"});
}

bool expectsLowPrecision(const LoadContext& context) {
  const auto& change = context.options.dtype_change;
  return change ? change->on_cpu && change->to == kFloat16
                : context.has_low_precision;
}

std::string functionalOf(const Call& call) {
  const std::string functional = withoutInPlace(call.op);
  return functional.empty() ? call.op : functional;
}

// As "ii->i" and "ba" do. One that sums gives a new tensor.
bool onlyRearranges(const std::string& equation) {
  const size_t arrow = equation.find("->");
  const std::string given = equation.substr(0, arrow);
  return !contains(given, ",") &&
      std::all_of(given.begin(), given.end(), [&](char letter) {
        return !isNameStart(letter) ||
            (arrow == std::string::npos
                 ? given.find(letter) == given.rfind(letter)
                 : equation.find(letter, arrow) != std::string::npos);
      });
}

// A cast would make a copy of the view, and a write to that would be lost.
bool givesUndeclaredView(const std::string& op, const Call& call) {
  if (op == "aten::einsum") {
    const IValue first =
        toIValue(call.arguments.at(0).value).value_or(IValue());
    return first.isString() && onlyRearranges(first.toStringRef());
  }
  return hasFact(op, Fact::UndeclaredView) ||
      hasFact(op, Fact::UndeclaredViewIfAlone);
}

Upcast upcastOf(const Call& call) {
  const LoadContext& context = call.context;
  const std::string op = functionalOf(call);
  if (context.isBackport() || !context.mayBeNewer() ||
      !(startsWith(op, "aten::") || startsWith(op, "torchvision::")) ||
      contains(op, "::new_") || endsWith(op, "_like") ||
      hasFact(op, Fact::NeverUpcast) || givesUndeclaredView(op, call)) {
    return Upcast::Never;
  }
  const std::vector<BackportUse>& uses = Registry::get().uses(op);
  const bool has_backport =
      std::any_of(uses.begin(), uses.end(), [](const BackportUse& use) {
        return use.kind == BackportUse::Kind::Missing;
      });
  if (has_backport && !hasFact(op, Fact::BackportAccurateInHalf) &&
      !isNative(call)) {
    return Upcast::Everywhere;
  }
  // An archive that may be the runtime's own must round as it does on stock,
  // unless its dtypes are being changed.
  if (!context.isNewer() && !context.options.dtype_change) {
    return Upcast::Never;
  }
  // An archive does not say which dtypes its inputs will have, so a call whose
  // kernel is inaccurate in half always asks.
  return expectsLowPrecision(context) || endsWith(op, "_loss") ||
          hasFact(op, Fact::InaccurateInHalf)
      ? Upcast::OnTheCpu
      : Upcast::Never;
}

bool computesTensors(const FunctionSchema& schema) {
  // Old runtimes lose the annotation of a list of views, but not its source's.
  const auto is_viewed = [](const Argument& argument) {
    return argument.alias_info() && !argument.alias_info()->isWrite();
  };
  const std::vector<Argument>& formals = schema.arguments();
  const std::vector<Argument>& results = schema.returns();
  return !results.empty() &&
      std::none_of(formals.begin(), formals.end(), is_viewed) &&
      std::all_of(results.begin(), results.end(), [](const Argument& result) {
        return isTensors(result.type());
      });
}

// What the arguments of a call are for, by their places in it.
struct Roles {
  std::vector<size_t> tensors;
  std::vector<size_t> operands; // The tensors that decide the result's dtype.
  std::vector<size_t> written;
  c10::optional<size_t> dtype;
  c10::optional<size_t> weight; // Of a product. It has the input's dtype.
  c10::optional<size_t> needs_weights;
  bool gives_written = false;

  Roles(const Binding& binding, const Call& call) {
    const std::vector<Argument>& formals = binding.schema().arguments();
    for (size_t i = 0; i < formals.size(); ++i) {
      if (binding.isOmitted(i)) {
        continue;
      }
      const size_t place = binding.placeOf(i);
      const TypePtr type = call.arguments[place].value->type();
      const std::string& name = formals[i].name();
      if (name == "dtype" && type->kind() != NoneType::Kind) {
        dtype = place;
      }
      if (name == "need_weights") {
        needs_weights = place;
      }
      if (!isTensors(type) || !isTensors(formals[i].type())) {
        continue;
      }
      const auto& alias = formals[i].alias_info();
      const bool is_written = alias && alias->isWrite();
      gives_written |= is_written && name != "running_mean" &&
          name != "running_var" && binding.schema().returns().size() == 1;
      if (is_written || startsWith(name, "running_")) {
        written.push_back(place);
      }
      if (name == "weight" && hasFact(call.op, Fact::Multiplies)) {
        weight = place;
      }
      if (tensors.empty() || !isAuxiliary(name)) {
        operands.push_back(place);
      }
      tensors.push_back(place);
    }
  }
};

// Emits `change(values) if condition else values`.
std::vector<Value*> emitChangeIf(
    const Call& call,
    Value* condition,
    const std::vector<Value*>& values,
    const std::function<std::vector<Value*>()>& change) {
  Graph& graph = call.graph;
  Node* branch = graph.insertNode(graph.create(prim::If, {condition}, 0))
                     ->setSourceRange(call.loc);
  Block* taken = branch->addBlock();
  Block* skipped = branch->addBlock();
  const WithInsertPoint inside(taken);
  const std::vector<Value*> changed = change();
  for (size_t i = 0; i < values.size(); ++i) {
    taken->registerOutput(changed[i]);
    skipped->registerOutput(values[i]);
    branch->addOutput()->setType(unshapedType(values[i]->type()));
  }
  return branch->outputs().vec();
}

Value* emitIsNeeded(const Call& call, const Roles& roles, Upcast upcast) {
  const char* question =
      upcast == Upcast::OnTheCpu ? "is_low_on_cpu" : "is_low";
  std::vector<size_t> places = roles.operands;
  if (roles.dtype) {
    places.push_back(*roles.dtype);
  }
  Value* needed = nullptr;
  for (const size_t place : places) {
    Value* answer = emitHelper(question, call, {call.arguments[place].value});
    needed = needed == nullptr
        ? answer
        : call.as("aten::__or__", {{needed, ""}, {answer, ""}}).emitStock();
  }
  if (!roles.weight) {
    return needed;
  }
  // So the answer is known for a frozen model, whatever its input.
  Value* weight = call.arguments[*roles.weight].value;
  return emitChangeIf(call, needed, {needed}, [&] {
    return std::vector<Value*>{emitHelper(question, call, {weight})};
  })[0];
}

Value* emitResultDtype(const Call& call, const Roles& roles) {
  Value* none = call.graph.insertConstant(IValue());
  Value* leader = none;
  for (const size_t place : roles.operands) {
    leader = callHelper(
        "leading_operand", call, {leader, call.arguments[place].value});
  }
  Value* dtype = roles.dtype ? call.arguments[*roles.dtype].value : none;
  return callHelper("dtype_to_round_to", call, {dtype, leader});
}

Call emitUpcasts(const Call& call, const Roles& roles, Value* needed) {
  std::vector<size_t> places = roles.tensors;
  if (roles.dtype) {
    places.push_back(*roles.dtype);
  }
  const bool compares = hasFact(functionalOf(call), Fact::Compares);
  if (compares && !isTensors(call.arguments[1].value->type())) {
    places.push_back(1);
  }
  const std::vector<Value*> given =
      fmap(places, [&](size_t place) { return call.arguments[place].value; });
  const std::vector<Value*> wide = emitChangeIf(call, needed, given, [&] {
    Value* common = compares ? emitResultDtype(call, roles) : nullptr;
    return fmap(given, [&](Value* value) {
      return compares ? callHelper("rounded_in_float32", call, {value, common})
                      : callHelper("in_float32", call, {value});
    });
  });
  Call in_float32 = call;
  for (size_t i = 0; i < places.size(); ++i) {
    in_float32.arguments[places[i]].value = wide[i];
  }
  return in_float32;
}

// Only the first `defined` results are rounded.
Value* emitBetweenCasts(
    const Call& call,
    const Roles& roles,
    Upcast upcast,
    const std::function<Value*(const Call&)>& emit,
    size_t defined = SIZE_MAX) {
  Value* needed = emitIsNeeded(call, roles, upcast);
  const Call in_float32 = emitUpcasts(call, roles, needed);
  Value* result = emit(in_float32);

  const bool is_tuple = result->type()->kind() == TupleType::Kind;
  std::vector<Value*> parts;
  if (!roles.gives_written) {
    parts = is_tuple ? createTupleUnpack(result).vec()
                     : std::vector<Value*>{result};
  }
  std::vector<Value*> wide = parts;
  wide.resize(std::min(defined, wide.size()));
  const std::vector<Value*> rounded = emitChangeIf(call, needed, wide, [&] {
    for (const size_t place : roles.written) {
      callHelper(
          "copy_back",
          call,
          {call.arguments[place].value, in_float32.arguments[place].value});
    }
    Value* dtype = wide.empty() ? nullptr : emitResultDtype(call, roles);
    CodeTraits traits;
    traits.addCall(call.op);
    const char* helper = traits.makes_complex ? "rounded_spectrum" : "rounded";
    return fmap(wide, [&](Value* part) {
      return callHelper(helper, call, {part, dtype});
    });
  });
  if (roles.gives_written) {
    return call.arguments[roles.written.back()].value;
  }
  std::copy(rounded.begin(), rounded.end(), parts.begin());
  return is_tuple
      ? call.graph.insertNode(call.graph.createTuple(parts))->output()
      : parts[0];
}

// Unless attention is asked for its weights, they are an undefined tensor. The
// optimizer fails on an operator that takes one, even where that never runs.
Value* emitForEachNeedOfWeights(
    const Call& call,
    const Roles& roles,
    Upcast upcast,
    const std::function<Value*(const Call&)>& emit) {
  Graph& graph = call.graph;
  Value* asked = call.arguments[*roles.needs_weights].value;
  Node* branch = graph.insertNode(graph.create(prim::If, {asked}, 1))
                     ->setSourceRange(call.loc);
  for (const bool needs : {true, false}) {
    Block* arm = branch->addBlock();
    const WithInsertPoint inside(arm);
    Call known = call;
    known.arguments[*roles.needs_weights].value = graph.insertConstant(needs);
    Value* result = emitBetweenCasts(known, roles, upcast, emit, needs ? 2 : 1);
    arm->registerOutput(result);
    branch->output()->setType(unshapedType(result->type()));
  }
  return branch->output();
}

} // namespace

Value* emitInFloat32(
    const Call& call,
    const std::function<Value*(const Call&)>& emit) {
  const Upcast upcast = upcastOf(call);
  if (upcast == Upcast::Never) {
    return nullptr;
  }
  const std::vector<Binding> bindings = Binding::toNewest(call);
  if (bindings.empty() || !computesTensors(bindings[0].schema())) {
    return nullptr;
  }
  const Roles roles(bindings[0], call);
  if (roles.operands.empty() && !roles.dtype) {
    return nullptr;
  }
  return roles.needs_weights && isNative(call)
      ? emitForEachNeedOfWeights(call, roles, upcast, emit)
      : emitBetweenCasts(call, roles, upcast, emit);
}

} // namespace compat
} // namespace jit
} // namespace torch
