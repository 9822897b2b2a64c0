#include <torch/csrc/jit/compat/ops/emit.h>

#include <torch/csrc/jit/compat/ops/autocast.h>
#include <torch/csrc/jit/compat/ops/backport_compiler.h>
#include <torch/csrc/jit/compat/ops/choose.h>
#include <torch/csrc/jit/compat/ops/foreach.h>
#include <torch/csrc/jit/compat/ops/low_precision.h>
#include <torch/csrc/jit/compat/ops/missing_types.h>
#include <torch/csrc/jit/compat/ops/outline.h>
#include <torch/csrc/jit/compat/ops/replaced_dtypes.h>
#include <torch/csrc/jit/compat/ops/traced_numbers.h>
#include <torch/csrc/jit/compat/support/text.h>

namespace torch {
namespace jit {
namespace compat {

Value* emitCall(
    const SourceRange& loc,
    Graph& graph,
    Symbol name,
    at::ArrayRef<NamedValue> args,
    at::ArrayRef<NamedValue> kwargs,
    const c10::optional<NamedValue>& self) {
  const auto context = LoadContext::of(loc);
  if (!context) {
    return stock.emit_call(loc, graph, name, args, kwargs, self);
  }

  Call call{*context, loc, graph, name.toQualString(), {}};
  if (self) {
    call.arguments.push_back({self->value(graph), ""});
  }
  for (const NamedValue& arg : args) {
    call.arguments.push_back({arg.value(graph), ""});
  }
  for (const NamedValue& kwarg : kwargs) {
    call.arguments.push_back({kwarg.value(graph), kwarg.name()});
  }
  if ((context->isBackport() || context->is_pt2) &&
      startsWith(call.op, kHelperNamespace)) {
    return emitHelper(
        name.toUnqualString(),
        call,
        fmap(call.arguments, [](const Call::Argument& argument) {
          return argument.value;
        }));
  }

  const Backport* caller = context->isBackport() ? resolveOp(call) : nullptr;
  if (caller != nullptr) {
    name = Symbol::fromQualString(call.op);
  }
  if (Value* result = emitForeach(call)) {
    return result;
  }
  if (Value* result = emitMissingType(call)) {
    return result;
  }
  if (context->isBackport()) {
    context->traits.addCall(call.op);
  }
  bool changed = guardTypes(call);
  changed |= replaceDtypes(call);
  changed |= restoreTracedNumber(call);
  changed |= markForAutocast(call);
  const auto emit_fixed = [&](const Call& given) {
    const auto emit_chosen = [&](const Call& each) {
      return emitChosen(each, caller, [&] {
        return changed || &each != &call
            ? each.emitStock()
            : stock.emit_call(loc, graph, name, args, kwargs, self);
      });
    };
    Value* result = emitInFloat32(given, emit_chosen);
    return result != nullptr ? result : emit_chosen(given);
  };
  return markAnswerForAutocast(call, emitOutlined(call, emit_fixed));
}

} // namespace compat
} // namespace jit
} // namespace torch
