#include <torch/csrc/jit/compat/convert/inference_checks.h>

#include <torch/csrc/jit/compat/convert/script_helpers.h>
#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/passes/passes.h>

#include <ATen/Functions.h>
#include <torch/csrc/jit/ir/constants.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

// Statements that check each tensor in `value`. Empty if it can hold none.
std::string inputChecks(
    const std::string& value,
    const TypePtr& type,
    size_t depth,
    size_t& names) {
  const std::string line = "\n" + std::string(depth, ' ');
  const std::string item = "v" + std::to_string(++names);
  const std::string named = line + item + " = " + value;
  const auto under = [&](const std::string& header, const TypePtr& inner) {
    const std::string body = inputChecks(item, inner, depth + 1, names);
    return body.empty() ? "" : header + body;
  };
  const auto parts = type->containedTypes();
  std::string checks;
  switch (type->kind()) {
    case TypeKind::TensorType:
      return line + "require_input(" + value + ")";
    case TypeKind::OptionalType:
      return under(named + line + "if " + item + " is not None:", parts[0]);
    case TypeKind::ListType:
      return under(line + "for " + item + " in " + value + ":", parts[0]);
    case TypeKind::DictType:
      return under(
          line + "for " + item + " in " + value + ".values():", parts[1]);
    case TypeKind::TupleType:
    case TypeKind::ClassType:
      for (size_t i = 0; i < parts.size(); ++i) {
        const auto object = type->cast<ClassType>();
        const std::string part =
            object ? "." + object->getAttributeName(i) : c10::str("[", i, "]");
        checks += inputChecks(value + part, parts[i], depth, names);
      }
      return checks;
    default:
      // Any or a Union.
      return TensorType::get()->isSubtypeOf(type)
          ? under(
                named + line + "if isinstance(" + item + ", Tensor):",
                TensorType::get())
          : "";
  }
}

// The `x.dim()` of `conv2d(x.unsqueeze(0) if x.dim() < 4 else x, ...)`, or
// null.
Node* rankQueryBefore(const Node& node) {
  if (node.kind() != aten::conv2d ||
      node.input(0)->node()->kind() != prim::If) {
    return nullptr;
  }
  const Node& branch = *node.input(0)->node();
  const Node& test = *branch.input()->node();
  if (test.kind() != aten::lt ||
      test.input(1)->type()->kind() != IntType::Kind ||
      constant_as<int64_t>(test.input(1)) != int64_t{4}) {
    return nullptr;
  }
  Node* query = test.input(0)->node();
  if (query->kind() != aten::dim) {
    return nullptr;
  }
  if (hidesInferredType(*query->input()->node())) {
    query = query->input()->node();
  }
  const bool is_for_batch = query->owningBlock() == branch.owningBlock() &&
      branch.blocks()[1]->outputs()[node.input(0)->offset()] == query->input();
  return is_for_batch ? query : nullptr;
}

} // namespace

bool requireBatches(Graph& graph) {
  const ScriptHelpers helpers({"checks"});
  return rewriteNodes(graph.block(), [&](const Node* node) {
    Node* query = rankQueryBefore(*node);
    if (query != nullptr) {
      const WithInsertPoint guard(query);
      helpers.insert("require_batch", graph, {query->input()});
    }
    return query != nullptr;
  });
}

void addInferenceChecks(Module& module, at::ScalarType dtype) {
  // Freezing has removed it, and `eval()` would then fail.
  if (!module.hasattr("training")) {
    module.register_attribute("training", BoolType::get(), false);
  }
  module.register_buffer(kOptimizedMarker, at::zeros({1, 1}, dtype));

  ScriptHelpers helpers({"checks"});
  size_t names = 0;
  for (const Method& method : module.get_methods()) {
    Graph& graph = *method.graph();
    const WithInsertPoint guard(graph.block()->param_node()->next());
    Value* self = graph.inputs()[0];
    helpers.insert(
        "require_module",
        graph,
        {graph.insertGetAttr(self, "training"),
         graph.insertGetAttr(self, kOptimizedMarker),
         graph.insertConstant(static_cast<int64_t>(dtype))});
    for (Value* input : graph.inputs().slice(1)) {
      const std::string checks = inputChecks("x", input->type(), 1, names);
      if (!checks.empty()) {
        const std::string name = "require_input" + std::to_string(names);
        helpers.define(
            "def " + name + "(x: Argument):" + checks + "\n", input->type());
        helpers.insert(name, graph, {input});
      }
    }
  }
}

} // namespace compat
} // namespace jit
} // namespace torch
