#include <torch/csrc/jit/compat/specialize/inference.h>

#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/ops/faster_forms.h>
#include <torch/csrc/jit/compat/passes/passes.h>
#include <torch/csrc/jit/compat/specialize/freezing.h>

namespace torch {
namespace jit {
namespace compat {

void specializeForInference(const Module& module, bool on_cpu) {
  Situation situation;
  situation.without_gradients = true;
  situation.for_later_releases = true;
  situation.device = on_cpu ? DeviceKind::Cpu : DeviceKind::Unknown;
  for (Function* method : module.type()->methods()) {
    specializeInPlace(module, *method, situation);
  }
}

bool addFasterForms(const std::shared_ptr<Graph>& graph) {
  const auto context = LoadContext::forBackport(true, runPasses);
  context->specialized.emplace();
  return addFasterForms(graph, *context);
}

bool addFasterForms(const std::shared_ptr<Graph>& graph, LoadContext& context) {
  return rewriteNodes(graph->block(), [&](Node* node) {
    const std::string op = node->kind().toQualString();
    if (Registry::get().fasterForms(op).empty()) {
      return false;
    }
    const TensorFacts input = context.factsOf(node->input(0));
    if (input.device == DeviceKind::Gpu ||
        (input.dtypes & setOf(kFloat32)) == 0) {
      return false;
    }
    const SourceRange loc = node->sourceRange();
    const WithInsertPoint guard(node);
    const Call call{
        context, loc, *graph, op, fmap(node->inputs(), [](Value* each) {
          return Call::Argument{each, ""};
        })};
    Value* result = emitWithFasterForms(call, [&] {
      const auto same = [](Value* each) { return each; };
      return graph->insertNode(graph->createClone(node, same))->output();
    });
    node->output()->replaceAllUsesWith(result);
    node->destroy();
    return result->node()->kind() == prim::If;
  });
}

} // namespace compat
} // namespace jit
} // namespace torch
