#include <torch/csrc/jit/compat/ops/foreach.h>

#include <torch/csrc/jit/compat/ops/emit.h>
#include <torch/csrc/jit/compat/ops/newest_schemas.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

constexpr char kForeachPrefix[] = "aten::_foreach_";

std::string operatorForEach(const std::string& op) {
  std::string name = op.substr(sizeof(kForeachPrefix) - 1);
  // Unlike the operators of those names, they take a number and work in place.
  replaceAll(name, "maximum", "clamp_min");
  replaceAll(name, "minimum", "clamp_max");
  name = name == "zero" ? "zeros_like" : name;
  return "aten::" + (name == "norm" ? "linalg_vector_norm" : name);
}

Value* emitAnew(const Call& call) {
  std::vector<NamedValue> positional;
  std::vector<NamedValue> keywords;
  call.split(positional, keywords);
  return emitCall(
      call.loc,
      call.graph,
      Symbol::fromQualString(call.op),
      positional,
      keywords,
      c10::nullopt);
}

bool isList(const Call::Argument& argument) {
  return argument.value->type()->kind() == ListType::Kind;
}

// For matching only: the schemas want a list of scalars, and get one of floats.
Call withScalarLists(Call call) {
  const TypePtr scalars = ListType::create(NumberType::get());
  for (Call::Argument& argument : call.arguments) {
    if (isList(argument) &&
        argument.value->type()->containedTypes()[0]->isSubtypeOf(
            NumberType::get())) {
      argument.value = call.graph.insertUncheckedCast(argument.value, scalars);
    }
  }
  return call;
}

Call callForItem(const Call& call, const Binding& binding, Value* index) {
  const auto stock_call = [&](const char* op,
                              std::vector<Call::Argument> with) {
    return call.as(op, std::move(with)).emitStock();
  };
  Call item = call.as(operatorForEach(call.op));
  const std::vector<Argument>& formals = binding.schema().arguments();
  for (size_t i = 0; i < formals.size(); ++i) {
    if (binding.isOmitted(i)) {
      continue;
    }
    Call::Argument& argument = item.arguments[binding.placeOf(i)];
    const std::string& name = formals[i].name();
    if (isList(argument)) {
      argument.value =
          stock_call("aten::__getitem__", {{argument.value, ""}, {index, ""}});
    } else if (name == "scalars") {
      Value* first = call.graph.insertConstant(0);
      Value* scalar = stock_call(
          "aten::select", {{argument.value, ""}, {first, ""}, {index, ""}});
      argument.value = stock_call("aten::item", {{scalar, ""}});
    }
    if (startsWith(item.op, "aten::addc") && i == 3) {
      argument.keyword = "value";
    } else if (name == "dtype") {
      argument.keyword = name;
    }
  }
  return item;
}

} // namespace

Value* emitForeach(const Call& call) {
  if (!startsWith(call.op, kForeachPrefix) ||
      !(call.context.mayBeNewer() || call.context.is_pt2)) {
    return nullptr;
  }
  const std::vector<Binding> bindings =
      Binding::toNewest(withScalarLists(call));
  if (bindings.empty() || newestSchemas(operatorForEach(call.op)).empty()) {
    return nullptr;
  }
  if (call.context.wantsPlaces()) {
    call.context.note(
        isNative(call) ? Finding::Kind::EdgeCase
                       : Finding::Kind::MissingFeature,
        call.op,
        "It becomes a loop over " + operatorForEach(call.op) + ".",
        call.loc);
  }
  Graph& graph = call.graph;
  Value* tensors =
      std::find_if(call.arguments.begin(), call.arguments.end(), isList)->value;
  Value* count = call.as("aten::len", {{tensors, ""}}).emitStock();
  const bool in_place = bindings[0].schema().returns().empty();
  Value* results = graph
                       .insertNode(
                           in_place ? graph.createTuple({})
                                    : graph.createList(TensorType::get(), {}))
                       ->output();

  // While a function is being compiled, a loop's condition is a second block.
  Node* loop = graph.insertNode(graph.create(prim::Loop, {count}, 0))
                   ->setSourceRange(call.loc);
  Block* body = loop->addBlock();
  Block* condition = loop->addBlock();
  {
    const WithInsertPoint inside(condition);
    condition->registerOutput(graph.insertConstant(true));
  }
  const WithInsertPoint inside(body);
  Value* index = body->addInput()->setType(IntType::get());
  Value* result = emitAnew(callForItem(call, bindings[0], index));
  if (!in_place) {
    call.as("aten::append", {{results, ""}, {result, ""}}).emitStock();
  }
  return results;
}

} // namespace compat
} // namespace jit
} // namespace torch
