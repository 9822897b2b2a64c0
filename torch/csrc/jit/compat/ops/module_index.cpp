#include <torch/csrc/jit/compat/ops/module_index.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

Value* emitModuleIndex(const Call& call) {
  Graph& graph = call.graph;
  Value* container = call.arguments[0].value;
  Value* key = call.arguments[1].value;
  const bool by_name = key->type()->kind() == StringType::Kind;
  const auto type = container->type()->expect<ClassType>();
  std::vector<Value*> names;
  std::vector<Value*> members;
  for (size_t i = 0; i < type->numAttributes(); ++i) {
    if (type->getAttribute(i)->is_module()) {
      members.push_back(
          graph.insertGetAttr(container, type->getAttributeName(i)));
      if (by_name) {
        names.push_back(graph.insertConstant(type->getAttributeName(i)));
      }
    }
  }
  Node* table = by_name
      ? graph.createDict(StringType::get(), AnyType::get(), names, members)
      : graph.createList(AnyType::get(), members);
  Call lookup = call;
  lookup.arguments[0].value = graph.insertNode(table)->output();
  // The trip through a list hides the member's class. If the index turned out
  // constant, 1.6 would fail an assertion on the cast from class to interface.
  Node* box = graph.createList(AnyType::get(), {lookup.emitStock()});
  Value* list = graph.insertNode(box)->output();
  return call.as("aten::pop", {{list, ""}}).emitStock();
}

} // namespace

MaybePlan planModuleIndex(const Call& call) {
  if (call.op != "aten::__getitem__" || call.arguments.size() != 2 ||
      call.arguments[0].value->type()->kind() != ClassType::Kind) {
    return c10::nullopt;
  }
  return Plan{
      Finding::Kind::MissingFeature,
      "Looked up in a table of the container's modules.",
      &emitModuleIndex};
}

} // namespace compat
} // namespace jit
} // namespace torch
