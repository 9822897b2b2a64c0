#include <tools/torch-compat/worker/saved_code.h>

#include <tools/torch-compat/worker/holdings.h>

#include <torch/csrc/jit/ir/ir.h>

#include <algorithm>
#include <cmath>

namespace torch_compat {
namespace {

// Old printers write the constant -0.0 as "0.", so it is computed instead.
void spellOutNegativeZeros(torch::jit::Block& block) {
  for (torch::jit::Node* node : block.nodes()) {
    for (torch::jit::Block* inner : node->blocks()) {
      spellOutNegativeZeros(*inner);
    }
    if (node->kind() != c10::prim::Constant ||
        node->output()->type()->kind() != c10::TypeKind::FloatType) {
      continue;
    }
    const double value = node->f(c10::attr::value);
    if (value == 0 && std::signbit(value)) {
      torch::jit::Graph& graph = *node->owningGraph();
      const torch::jit::WithInsertPoint guard(node);
      node->output()->replaceAllUsesWith(graph.insert(c10::aten::neg, {0.0}));
    }
  }
}

} // namespace

void prepareForPrinter(const torch::jit::Module& module) {
  for (const auto& graph : graphsOf(module)) {
    spellOutNegativeZeros(*graph->block());
  }
}

// 1.6 works out the octal escape of a non-ASCII byte from a negative char, and
// so prints "digits" from -7 to 0: 0xc3, which is -61, becomes "\0)+".
void mendSavedCode(std::string& code) {
  for (size_t at = code.find('\\');
       at != std::string::npos && code.size() - at > 3;
       at = code.find('\\', at + 2)) {
    char* digits = &code[at + 1];
    const auto is_negated = [](char c) { return c >= '0' - 7 && c <= '0'; };
    if (std::all_of(digits, digits + 3, is_negated)) {
      const auto byte = static_cast<unsigned char>(
          (digits[0] - '0') * 64 + (digits[1] - '0') * 8 + (digits[2] - '0'));
      digits[0] = static_cast<char>('0' + byte / 64);
      digits[1] = static_cast<char>('0' + byte / 8 % 8);
      digits[2] = static_cast<char>('0' + byte % 8);
    }
  }
}

} // namespace torch_compat
