#include <torch/csrc/jit/compat/specialize/pass_on.h>

#include <torch/csrc/jit/compat/ops/call.h>
#include <torch/csrc/jit/compat/passes/passes.h>
#include <torch/csrc/jit/compat/support/text.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

// None unless it is known.
IValue decided(const Known* known) {
  return known->isDecided() && !known->is_hint ? known->choices[0] : IValue();
}

bool isFalse(const Known* known) {
  return decided(known).isBool() && !decided(known).toBool();
}

// `x.to(dtype)` gives x itself if it has that dtype.
bool isIdleCast(const Node& node, const Knowns& inputs, KnownValues& values) {
  if (node.kind() != aten::to || inputs.size() != 5) {
    return false;
  }
  const IValue dtype = decided(inputs[1]);
  return isFalse(inputs[3]) && isNoneConstant(*inputs[4]) && dtype.isInt() &&
      findDtype(dtype.toInt()) != nullptr &&
      values.factsOf(*inputs[0]).dtypes == setOf(dtype.toInt());
}

// So does a dropout that is off, unless it raises for its probability.
bool isIdleDropout(const Node& node, const Knowns& inputs) {
  if (inputs.size() != 3 ||
      !isOneOf(baseNameOf(node), {"dropout", "feature_dropout"})) {
    return false;
  }
  const IValue p = decided(inputs[1]);
  return isFalse(inputs[2]) && p.isDouble() && p.toDouble() >= 0 &&
      p.toDouble() <= 1;
}

} // namespace

c10::optional<Knowns> passOn(
    const Node& node,
    const Knowns& inputs,
    bool is_in_fix,
    KnownValues& values) {
  const Symbol kind = node.kind();
  if (kind == prim::ListConstruct || kind == prim::TupleConstruct) {
    return Knowns{values.container(node.outputs()[0]->type(), inputs)};
  }
  if (inputs.empty() || node.outputs().empty()) {
    return c10::nullopt;
  }
  Known& first = *inputs[0];
  const TypePtr& type = node.outputs()[0]->type();
  if ((kind == prim::unchecked_cast && first.type->isSubtypeOf(type) &&
       type->kind() != NumberType::Kind &&
       type->kind() != InterfaceType::Kind) ||
      hidesInferredType(node) || isIdleDropout(node, inputs) ||
      (is_in_fix && isIdleCast(node, inputs, values))) {
    return Knowns{&first};
  }
  const bool unpacks = kind == prim::ListUnpack || kind == prim::TupleUnpack;
  const bool indexes = kind == aten::__getitem__ || kind == prim::TupleIndex;
  const bool builds = kind == aten::append || kind == Symbol::aten("list");
  Knowns* items =
      unpacks || indexes || builds ? values.itemsOf(first) : nullptr;
  // Our code hides the type of a number in a list.
  if (items == nullptr || first.is_hint || type->kind() == NumberType::Kind ||
      std::count(items->begin(), items->end(), nullptr) > 0) {
    return c10::nullopt;
  }
  const auto count = static_cast<int64_t>(items->size());
  if (unpacks && items->size() == node.outputs().size()) {
    return *items;
  }
  if (indexes && inputs[1]->isDecided() && !inputs[1]->is_hint) {
    const int64_t index = inputs[1]->choices[0].toInt();
    if (-count <= index && index < count) {
      return Knowns{(*items)[(index + count) % count]};
    }
  }
  if (kind == Symbol::aten("list")) {
    return Knowns{values.container(type, *items)};
  }
  if (kind == aten::append && first.value == nullptr &&
      first.block == values.block) {
    items->push_back(inputs[1]);
    return Knowns{&first};
  }
  return c10::nullopt;
}

} // namespace compat
} // namespace jit
} // namespace torch
