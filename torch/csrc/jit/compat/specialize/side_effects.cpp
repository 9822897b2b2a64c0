#include <torch/csrc/jit/compat/specialize/side_effects.h>

#include <torch/csrc/jit/compat/support/text.h>
#include <torch/csrc/jit/compat/tables/operator_facts.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

// It runs code that we do not see. Entering a region of autocast is among that.
bool isOpaque(const Node& node) {
  const Symbol kind = node.kind();
  if (kind == prim::Enter || kind == prim::Exit) {
    const std::string context = node.inputs()[0]->type()->annotation_str();
    return !endsWith(context, "grad_mode.no_grad") &&
        !endsWith(context, "profiler.record_function");
  }
  return kind == prim::CallMethod || kind == prim::CallFunction ||
      kind == prim::PythonOp || node.hasAttribute(attr::Subgraph);
}

bool mayReshape(const Node& node, const Argument& formal) {
  const auto& alias = formal.alias_info();
  return alias && alias->isWrite() && mayHoldTensors(formal.type()) &&
      (formal.kwarg_only() || !node.kind().is_aten());
}

} // namespace

bool onlyReadsTensor(const Node& node) {
  const Symbol kind = node.kind();
  return kind == Symbol::prim("data") ||
      ((kind == prim::ListUnpack || kind == aten::__getitem__) &&
       node.inputs()[0]->type()->isSubtypeOf(ListType::ofTensors())) ||
      (kind == prim::unchecked_cast &&
       node.inputs()[0]->type()->isSubtypeOf(OptionalType::ofTensor()));
}

void noteSideEffects(
    const Node& node,
    at::ArrayRef<Known*> arguments,
    KnownValues& values) {
  Survey& survey = values.survey;
  const Symbol kind = node.kind();
  if (isOpaque(node)) {
    survey.contained = kAnyDtype;
    values.note(survey.has_opaque_calls);
    values.note(survey.reshapes_in_place);
    values.note(survey.enables_gradients);
  } else if (kind == prim::SetAttr) {
    values.noteAssignment({node.inputs()[0]->type().get(), node.s(attr::name)});
    values.escape(*arguments[1]);
    return;
  } else if (kind == Symbol::aten("set_grad_enabled")) {
    const Known& mode = *arguments[0];
    if (values.situation.without_gradients &&
        !(mode.isDecided() && !mode.choices[0].toBool())) {
      values.note(survey.enables_gradients);
    }
  } else if (hasFact(kind.toQualString(), Fact::ReshapesInPlace)) {
    values.note(survey.reshapes_in_place);
  }
  if (onlyReadsTensor(node) || kind == aten::len || kind == aten::__is__ ||
      kind == aten::__isnot__) {
    return;
  }
  const FunctionSchema* schema = node.maybeSchema();
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Argument* formal = schema != nullptr && i < schema->arguments().size()
        ? &schema->arguments()[i]
        : nullptr;
    if (formal != nullptr && mayReshape(node, *formal)) {
      values.note(survey.reshapes_in_place);
    }
    const Known& argument = *arguments[i];
    const bool is_tensor = argument.type->isSubtypeOf(OptionalType::ofTensor());
    // The runtime's own classes hold no tensor that the model can read.
    const bool is_only_read = formal != nullptr &&
        ((!formal->type()->hasFreeVariables() &&
          formal->type()->kind() != AnyType::Kind &&
          (is_tensor || !formal->alias_info())) ||
         (!mayHoldTensors(argument.type) && !schema->is_mutable() &&
          (!formal->alias_info() || kind == aten::__getitem__) &&
          argument.type->isSubtypeOf(ListType::ofInts())));
    if (!is_only_read) {
      values.escape(*arguments[i]);
    }
  }
}

} // namespace compat
} // namespace jit
} // namespace torch
