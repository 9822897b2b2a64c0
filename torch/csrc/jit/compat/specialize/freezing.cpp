#include <torch/csrc/jit/compat/specialize/freezing.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

using ObjectPointer = c10::intrusive_ptr<c10::ivalue::Object>;

thread_local c10::optional<c10::weak_intrusive_ptr<c10::ivalue::Object>>
    last_shallow_clone;

} // namespace

Module cloneModule(const Module* module, bool shares_tensors) {
  Module clone = stock.clone_module(module, shares_tensors);
  if (shares_tensors) {
    last_shallow_clone.emplace(clone._ivalue());
  }
  return clone;
}

void specializeIfFreezing(Graph& graph) {
  const ObjectPointer clone =
      last_shallow_clone ? last_shallow_clone->lock() : ObjectPointer();
  if (clone) {
    for (Function* method : clone->type()->methods()) {
      if (method->isGraphFunction() && graphOf(*method).get() == &graph &&
          canBeSpecialized(*method)) {
        specializeInPlace(Module(clone), *method, {});
      }
    }
  }
}

void specializeInPlace(
    const Module& module,
    Function& method,
    Situation situation) {
  const IValue self = module._ivalue();
  situation.purpose = Purpose::Freezing;
  situation.arguments = self;
  replaceBody(*graphOf(method), *specialize(method, situation).graph);
}

void replaceBody(Graph& graph, Graph& other) {
  Node* const last_old = graph.return_node()->prev();
  const WithInsertPoint guard(graph.block());
  const std::vector<Value*> results = insertGraph(graph, other, graph.inputs());
  for (size_t i = 0; i < results.size(); ++i) {
    graph.return_node()->replaceInput(i, results[i]);
  }
  for (Node* node = last_old;
       node != graph.param_node() && node != graph.return_node();) {
    std::exchange(node, node->prev())->destroy();
  }
}

} // namespace compat
} // namespace jit
} // namespace torch
