#include <torch/csrc/jit/compat/ops/outline.h>

#include <torch/csrc/jit/compat/core/stock.h>
#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/ops/backport_compiler.h>
#include <torch/csrc/jit/compat/support/text.h>
#include <torch/csrc/jit/compat/tables/operator_facts.h>

#include <torch/csrc/jit/resource_guard.h>

#include <algorithm>
#include <mutex>
#include <sstream>

namespace torch {
namespace jit {
namespace compat {
namespace {

// The functions outlive the archive, so they can hold none of its classes.
bool isBuiltInType(const TypePtr& type) {
  const auto parts = type->containedTypes();
  const auto named = type->cast<c10::NamedType>();
  return !(named && named->name()) &&
      std::all_of(parts.begin(), parts.end(), isBuiltInType);
}

// The passes follow a view back to its tensor only within one function.
bool canOutline(const Call& call) {
  const auto has = [&](const auto& test) {
    return std::any_of(
        call.arguments.begin(),
        call.arguments.end(),
        [&](const Call::Argument& each) { return test(each.value->type()); });
  };
  return !call.context.isBackport() && call.context.mayBeNewer() &&
      call.op != "aten::conj" && has([](const TypePtr& type) {
        return type->isSubtypeOf(TensorType::get()) ||
            type->isSubtypeOf(ListType::ofTensors());
      }) &&
      !has([](const TypePtr& type) { return !isBuiltInType(type); });
}

// Such an argument may decide what is emitted.
c10::optional<IValue> literalIn(Value* value) {
  const auto is_literal = [](const IValue& each) {
    return each.isInt() || each.isDouble() || each.isBool() ||
        each.isString() || each.isNone();
  };
  auto constant = constantArgument(value);
  if (constant && constant->isList()) {
    const c10::ArrayRef<IValue> items = constant->toListRef();
    return std::all_of(items.begin(), items.end(), is_literal) ? constant
                                                               : c10::nullopt;
  }
  return constant && is_literal(*constant) ? constant : c10::nullopt;
}

std::string signatureOf(const Call& call) {
  std::ostringstream signature;
  signature << call.op;
  for (const Call::Argument& argument : call.arguments) {
    signature << '\0' << argument.keyword << ':'
              << argument.value->type()->annotation_str() << '=';
    if (const auto literal = literalIn(argument.value)) {
      signature << *literal;
    }
  }
  return signature.str();
}

Value* copyLiteral(Value* literal, Graph& graph) {
  Node* copy = graph.createClone(
      literal->node(), [&](Value* item) { return copyLiteral(item, graph); });
  return graph.insertNode(copy)->output();
}

// Flags stay in the function, as the passes ask for them. Numbers become its
// parameters, so that convolutions of any stride share one.
bool staysInFunction(Value* argument) {
  const TypeKind kind = argument->type()->kind();
  return argument->node()->kind() == prim::Constant &&
      (kind == BoolType::Kind || kind == StringType::Kind ||
       argument->mustBeNone());
}

// One for each text in the process, and never freed, like the backports.
Function& sharedFunction(
    const std::shared_ptr<Graph>& graph,
    const Call& call) {
  static auto& mutex = *new std::mutex;
  static auto& by_text =
      *new std::unordered_map<std::string, std::unique_ptr<GraphFunction>>;
  static const auto& source = *new SourceRange(
      std::make_shared<Source>(LoadContext::forBackport(false, nullptr)->tag()),
      0,
      0);

  forEachNode(graph->block(), [](Node* node) { node->setSourceRange(source); });
  const std::string text = c10::str(
      call.context.options.for_later_releases,
      graph->copy()->toString(/*print_source_locations=*/false));
  const std::lock_guard<std::mutex> lock(mutex);
  std::unique_ptr<GraphFunction>& function = by_text[text];
  if (!function) {
    const std::string name = c10::str(
        "call_", call.op.substr(call.op.rfind(':') + 1), "_", by_text.size());
    function = std::make_unique<GraphFunction>(
        c10::QualifiedName(c10::QualifiedName(kBackportPrefix), name),
        graph,
        nullptr);
    function->getSchema(); // It is made at the first request, with no lock.
  }
  return *function;
}

bool givesView(const Call& call) {
  const std::vector<Binding> bindings = Binding::toNewest(call);
  return bindings.empty() || hasFact(call.op, Fact::UndeclaredView) ||
      hasFact(call.op, Fact::UndeclaredViewIfAlone) ||
      (withoutInPlace(call.op).empty() &&
       std::any_of(
           bindings[0].schema().returns().begin(),
           bindings[0].schema().returns().end(),
           [](const Argument& result) { return bool(result.alias_info()); }));
}

// Null unless what the call becomes has a branch.
Function* outline(
    const Call& call,
    const std::function<Value*(const Call&)>& emit) {
  const auto graph = std::make_shared<Graph>();
  Call inner{call.context, call.loc, *graph, call.op, call.arguments};
  std::vector<std::pair<Value*, Value*>> numbers;
  for (Call::Argument& argument : inner.arguments) {
    Value* given = argument.value;
    Value* parameter = staysInFunction(given)
        ? nullptr
        : graph->addInput(c10::str("argument_", graph->inputs().size()))
              ->setType(unshapedType(given->type()));
    argument.value = literalIn(given) ? copyLiteral(given, *graph) : parameter;
    if (parameter != nullptr && argument.value != parameter) {
      numbers.emplace_back(argument.value, parameter);
    }
  }
  graph->registerOutput(emit(inner));
  const auto is_branch = [](Node* node) { return node->kind() == prim::If; };
  if (findNode(graph->block(), is_branch) == nullptr || givesView(call)) {
    return nullptr;
  }
  for (const auto& number : numbers) {
    number.first->replaceAllUsesWith(number.second);
  }
  call.context.backport_passes(graph, call.context);
  forEachNode(graph->block(), [](Node* node) {
    if (node->kind() == prim::ListConstruct && !node->hasUses()) {
      node->destroy();
    }
  });
  forEachNode(graph->block(), [](Node* node) {
    if (node->kind() == prim::Constant && !node->hasUses()) {
      node->destroy();
    }
  });
  return &sharedFunction(graph, call);
}

} // namespace

Value* emitOutlined(
    const Call& call,
    const std::function<Value*(const Call&)>& emit) {
  LoadContext& context = call.context;
  if (!canOutline(call) || context.outlining != nullptr) {
    return emit(call);
  }
  const std::string signature = signatureOf(call);
  auto found = context.outlined_calls.find(signature);
  if (found == context.outlined_calls.end()) {
    OutlinedCall outlined;
    context.outlining = &outlined;
    const ResourceGuard done([&] { context.outlining = nullptr; });
    outlined.function = outline(call, emit);
    found = context.outlined_calls.emplace(signature, outlined).first;
  }
  const OutlinedCall& outlined = found->second;
  if (outlined.function == nullptr) {
    return emit(call);
  }
  if (context.wantsPlaces()) {
    for (const Finding& finding : outlined.findings) {
      context.note(finding.kind, finding.subject, finding.detail, call.loc);
    }
  }
  std::vector<Value*> inputs;
  for (const Call::Argument& argument : call.arguments) {
    if (!staysInFunction(argument.value)) {
      inputs.push_back(argument.value);
    }
  }
  Value* result = emitFunctionCall(*outlined.function, call, inputs);
  const bool gives_self =
      !withoutInPlace(call.op).empty() && result->type() == TensorType::get();
  return gives_self ? call.arguments[0].value : result;
}

} // namespace compat
} // namespace jit
} // namespace torch
