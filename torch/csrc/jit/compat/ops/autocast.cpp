#include <torch/csrc/jit/compat/ops/autocast.h>

#include <torch/csrc/jit/compat/tables/operator_facts.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

// The function of autocast.script for the call's tensors, or null.
const char* castFor(const Call& call) {
  const bool on_gpu = hasFact(call.op, Fact::AutocastFullOnGpu);
  const bool reduces = hasFact(call.op, Fact::AutocastReduced);
  const bool yields_to_dtype =
      on_gpu || hasFact(call.op, Fact::AutocastFullWithoutDtype);
  if (!yields_to_dtype && !reduces && !hasFact(call.op, Fact::AutocastFull)) {
    return nullptr;
  }
  const std::vector<Binding> bindings = Binding::toNewest(call);
  if (bindings.empty() || bindings[0].schema().is_mutable()) {
    return nullptr;
  }
  const auto dtype = bindings[0].schema().argumentIndexWithName("dtype");
  if (yields_to_dtype && dtype &&
      bindings[0].type(*dtype, call)->kind() != NoneType::Kind) {
    return nullptr;
  }
  if (on_gpu) {
    return "autocast_to_full_on_gpu";
  }
  return reduces ? "autocast_to_reduced" : "autocast_to_full";
}

Value* insertMark(const Call& call, const char* helper, Value* value) {
  Node* mark =
      call.graph.create(Symbol::fromQualString(kAutocastMark), {value});
  return call.graph.insertNode(mark->s_(attr::name, helper))
      ->setSourceRange(call.loc)
      ->output()
      ->setType(unshapedType(value->type()));
}

} // namespace

bool takesOverAutocast(const LoadContext& context) {
  return context.has_autocast &&
      (runtimeLacks(kScriptAutocastSince)
           ? context.mayBeNewer()
           : context.isNewer() || context.traits.asks_about_autocast);
}

bool markForAutocast(Call& call) {
  const char* cast = takesOverAutocast(call.context) ? castFor(call) : nullptr;
  if (cast == nullptr) {
    return false;
  }
  for (Call::Argument& argument : call.arguments) {
    const TypePtr type = argument.value->type();
    if (type->kind() != NoneType::Kind &&
        type->isSubtypeOf(OptionalType::ofTensor())) {
      argument.value = insertMark(call, cast, argument.value);
    }
  }
  return true;
}

Value* markAnswerForAutocast(const Call& call, Value* answer) {
  const bool of_gpu = call.op == "aten::is_autocast_enabled";
  if (!takesOverAutocast(call.context) ||
      !(of_gpu || call.op == "aten::is_autocast_cpu_enabled")) {
    return answer;
  }
  return insertMark(
      call, of_gpu ? "or_autocast_on_gpu" : "or_autocast_on_cpu", answer);
}

} // namespace compat
} // namespace jit
} // namespace torch
