#include <tools/torch-compat/worker/later_releases.h>

#include <tools/torch-compat/system/text.h>
#include <tools/torch-compat/worker/holdings.h>
#include <tools/torch-compat/worker/stand_ins.h>
#include <torch/csrc/jit/compat/build_config.h>

#include <torch/csrc/jit/frontend/resolver.h>
#include <torch/csrc/jit/frontend/schema_matching.h>
#include <torch/csrc/jit/ir/ir.h>

#include <set>

namespace torch_compat {
namespace {

constexpr char kStandInPrefix[] = "__torch__.libtorch_compat.stand_ins";

const StandIn* standInFor(const torch::jit::Node& node) {
  const c10::FunctionSchema* schema = node.maybeSchema();
  if (schema == nullptr) {
    return nullptr;
  }
  const std::string op = c10::toString(schema->operator_name());
  const torch::jit::compat::Release runtime = {
      LIBTORCH_SERIES, LIBTORCH_NUMBER};
  for (const StandIn& each : allStandIns()) {
    if (each.op == op && each.inputs == node.inputs().size() &&
        runtime < each.until) {
      return &each;
    }
  }
  return nullptr;
}

class Replacer {
 public:
  explicit Replacer(const torch::jit::Module& module)
      : object_(module._ivalue()) {}

  void visit(torch::jit::Function* function) {
    // A model that was converted before calls stand-ins already.
    if (function->isGraphFunction() &&
        function->qualname().prefix() != kStandInPrefix &&
        seen_.insert(function).second) {
      visit(*torch::jit::Method(object_, function).graph()->block());
    }
  }

 private:
  void visit(torch::jit::Block& block) {
    for (auto next = block.nodes().begin(); next != block.nodes().end();) {
      torch::jit::Node* node = *next++;
      for (torch::jit::Block* inner : node->blocks()) {
        visit(*inner);
      }
      // The backports are not among the module's own functions.
      if (node->kind() == c10::prim::CallFunction) {
        visit(node->input(0)->type()->expect<c10::FunctionType>()->function());
      } else if (const StandIn* stand_in = standInFor(*node)) {
        replace(*node, compiled(*stand_in));
      }
    }
  }

  torch::jit::Function& compiled(const StandIn& stand_in) const {
    const auto unit = object_->compilation_unit();
    const c10::QualifiedName name(kStandInPrefix, stand_in.name);
    if (unit->find_function(name) == nullptr) {
      unit->define(
          c10::QualifiedName(kStandInPrefix),
          stand_in.source,
          torch::jit::nativeResolver(),
          nullptr);
    }
    return unit->get_function(name);
  }

  static void replace(torch::jit::Node& node, torch::jit::Function& function) {
    torch::jit::Graph& graph = *node.owningGraph();
    const torch::jit::WithInsertPoint guard(&node);
    torch::jit::MatchedSchema match;
    match.inputs = node.inputs().vec();
    match.return_types = {function.getSchema().returns().at(0).type()};
    torch::jit::Node* last = graph.insertFunctionCall(&function, match)->node();
    last->setSourceRange(node.sourceRange());
    if (node.outputs().size() > 1) {
      last = graph.insertNode(graph.createTupleUnpack(last->output()))
                 ->setSourceRange(node.sourceRange());
    }
    node.replaceAllUsesWith(last);
    node.destroy();
  }

  c10::intrusive_ptr<c10::ivalue::Object> object_;
  std::set<const torch::jit::Function*> seen_;
};

} // namespace

void callStandIns(const torch::jit::Module& module) {
  Replacer replacer(module);
  for (auto* function : module._ivalue()->compilation_unit()->get_functions()) {
    replacer.visit(function);
  }
}

std::string withAllBranches(const std::string& saved) {
  std::string text;
  for (const StandIn& each : allStandIns()) {
    text += contains(saved, "def " + each.name + "(") ? each.source : "";
  }
  return text;
}

} // namespace torch_compat
