#include <torch/csrc/jit/compat/loader/quantized_rewrite.h>

#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {

Module rewriteModule(SubgraphRewriter* rewriter, const Module& module) {
  static const Symbol quantized =
      Symbol::fromQualString("quantized::conv2d").ns();
  const auto needs_quantized = [](const RewritePatternDescr& each) {
    return contains(each.pattern, "= quantized::conv");
  };
  const auto has_quantized = [](Function* method) {
    return findNode(graphOf(*method)->block(), [](const Node* node) {
             return node->kind().ns() == quantized;
           }) != nullptr;
  };
  const auto& patterns = patternsOf(*rewriter);
  const auto& methods = module.type()->methods();
  return std::all_of(patterns.begin(), patterns.end(), needs_quantized) &&
          std::none_of(methods.begin(), methods.end(), has_quantized)
      ? module
      : stock.rewrite_module(rewriter, module);
}

} // namespace compat
} // namespace jit
} // namespace torch
