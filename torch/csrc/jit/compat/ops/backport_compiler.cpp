#include <torch/csrc/jit/compat/ops/backport_compiler.h>

#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/source/users_script.h>
#include <torch/csrc/jit/compat/support/settings.h>
#include <torch/csrc/jit/compat/support/text.h>
#include <torch/csrc/jit/compat/tables/dtypes.h>

#include <torch/csrc/jit/frontend/parser.h>
#include <torch/csrc/jit/frontend/resolver.h>
#include <torch/csrc/jit/frontend/schema_matching.h>
#include <torch/csrc/jit/frontend/script_type_parser.h>
#include <torch/csrc/jit/frontend/sugared_value.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>
#include <unordered_map>

namespace torch {
namespace jit {
namespace compat {
namespace {

constexpr char kTypePlaceholder[] = "_Type";
// OP is an operator of this namespace, named "<function> <operator>".
constexpr char kOpNamespace[] = "libtorch_compat_op::";
constexpr int kMostNodesInlined = 32;

// A dtype has its own name, but for `bool_`, since `bool` is a builtin.
c10::optional<IValue> namedConstant(const std::string& name) {
  if (name == "inf") {
    return IValue(std::numeric_limits<double>::infinity());
  }
  if (name == "nan") {
    return IValue(std::numeric_limits<double>::quiet_NaN());
  }
  if (name == "pi") {
    return IValue(M_PI);
  }
  const Dtype* dtype = name == "bool_" ? findDtype(kBool) : findDtype(name);
  return dtype != nullptr && name != "bool"
      ? c10::make_optional(IValue(int64_t{dtype->number}))
      : c10::nullopt;
}

SugaredValuePtr builtin(const std::string& op) {
  return std::make_shared<BuiltinFunction>(
      Symbol::fromQualString(op), c10::nullopt);
}

// What any backport may name.
SugaredValuePtr commonValue(
    const std::string& name,
    Graph& graph,
    const SourceRange& loc) {
  if (name == "torch") {
    return std::make_shared<BuiltinModule>("aten");
  }
  if (name == "annotate" || name == "unchecked_cast") {
    return SpecialFormValue::create(Symbol::prim(name));
  }
  const auto constant = namedConstant(name);
  return constant
      ? std::make_shared<SimpleValue>(graph.insertConstant(*constant, loc))
      : nullptr;
}

void repeatFindings(
    const CompiledBackport& compiled,
    LoadContext& context,
    const SourceRange& loc) {
  for (const Finding& finding : compiled.findings) {
    context.note(finding.kind, finding.subject, finding.detail, loc);
  }
}

// It sees none of our helpers, which would then have to stay as they are.
class UsersResolver : public Resolver {
 public:
  SugaredValuePtr resolveValue(
      const std::string& name,
      ResolvedFunction& function,
      const SourceRange& loc) override {
    LoadContext& context = *LoadContext::of(loc);
    if (const Backport* helper = context.users_backports->function(name)) {
      const CompiledBackport* compiled =
          compileBackport(context, *helper, "", {});
      if (compiled == nullptr) {
        throw ErrorReport(loc) << name << " calls itself";
      }
      repeatFindings(*compiled, context, loc);
      return std::make_shared<FunctionValue>(compiled->function);
    }
    if (startsWith(name, kOpsPrefix)) {
      return std::make_shared<BuiltinModule>(
          name.substr(sizeof(kOpsPrefix) - 1));
    }
    return commonValue(name, *function.graph(), loc);
  }
};

class BackportResolver : public Resolver {
 public:
  BackportResolver(std::string op, std::vector<TypePtr> types)
      : op_(std::move(op)), types_(std::move(types)) {}

  SugaredValuePtr resolveValue(
      const std::string& name,
      ResolvedFunction& function,
      const SourceRange& loc) override {
    if (name == "prim" || name == "quantized") {
      return std::make_shared<BuiltinModule>(name);
    }
    if (name == "OP") {
      return op_.empty() ? nullptr : builtin(op_);
    }
    if (name == "fail") {
      return builtin("prim::RaiseException");
    }
    return Registry::get().function(name)
        ? builtin(kHelperNamespace + name)
        : commonValue(name, *function.graph(), loc);
  }

  TypePtr resolveType(const std::string& name, const SourceRange&) override {
    return startsWith(name, kTypePlaceholder)
        ? types_.at(std::stoul(name.substr(sizeof(kTypePlaceholder) - 1)))
        : nullptr;
  }

 private:
  std::string op_;
  std::vector<TypePtr> types_;
};

std::string specialisedText(
    const Backport& function,
    size_t arity,
    size_t serial) {
  std::string text = c10::str("def ", function.name, "_", serial, "(");
  std::string rest;
  for (size_t i = 0; i < arity; ++i) {
    std::string name = c10::str("rest_", i);
    if (i < function.parameters.size()) {
      name = function.parameters[i].name;
    } else {
      rest += (rest.empty() ? "" : ", ") + name;
    }
    text += c10::str(i == 0 ? "" : ", ", name, ": ", kTypePlaceholder, i);
  }
  text += "):" + function.body;
  replaceAll(text, "*rest", rest);
  return text;
}

std::string unconditionalRefusal(const Graph& graph) {
  for (const Node* node : graph.nodes()) {
    if (node->kind() == prim::RaiseException) {
      const auto message = constant_as<std::string>(node->input(0));
      if (message && startsWith(*message, kMessagePrefix)) {
        return message->substr(sizeof(kMessagePrefix) - 1);
      }
    }
  }
  return "";
}

// A finished loop cannot go into a graph that is still being compiled, and
// copying a long function to each call would slow the load down.
bool isSmallAndLoopFree(Graph& graph) {
  int nodes_left = kMostNodesInlined;
  return findNode(graph.block(), [&](const Node* node) {
           return node->kind() == prim::Loop || --nodes_left < 0;
         }) == nullptr;
}

// The runtime numbers each further copy of a name in a graph by trying every
// number before it. In a long function that would take quadratic time.
void forgetNames(Node* node) {
  for (Value* output : node->outputs()) {
    output->setDebugName("");
  }
  for (Block* inner : node->blocks()) {
    for (Value* input : inner->inputs()) {
      input->setDebugName("");
    }
  }
}

std::unique_ptr<CompiledBackport> compile(
    const LoadContext& caller,
    const Backport& function,
    const std::string& op,
    const std::vector<TypePtr>& types,
    size_t serial) {
  const auto context = LoadContext::forBackport(
      caller.options.for_later_releases, caller.backport_passes);
  auto compiled = std::make_unique<CompiledBackport>();
  try {
    compiled->function = &compileFunction(
        compiled->unit,
        c10::QualifiedName(kBackportPrefix),
        specialisedText(function, types.size(), serial) + context->tag(),
        "libtorch-compat/" + function.file,
        function.line,
        std::make_shared<BackportResolver>(
            op.empty() ? "" : kOpNamespace + function.name + " " + op, types));
  } catch (const ErrorReport& error) {
    compiled->refusal = "the backport " + function.name +
        " does not compile here: " + error.what();
    return compiled;
  }
  const auto graph = graphOf(*compiled->function);
  // A specialized graph has been through the passes, and is to stay small.
  compiled->inlined = !caller.specialized && isSmallAndLoopFree(*graph);
  compiled->refusal = unconditionalRefusal(*graph);
  // An inlined one goes through the passes as a part of its caller.
  if (!compiled->inlined) {
    context->backport_passes(graph, *context);
  }
  forEachNode(graph->block(), forgetNames);
  return compiled;
}

// The number of the line that its header starts at.
size_t firstLineOf(const Backport& function) {
  return function.line -
      std::count(function.header.begin(), function.header.end(), '\n');
}

std::unique_ptr<CompiledBackport> compileUsers(
    const LoadContext& caller,
    const Backport& function,
    size_t serial) {
  const auto context = LoadContext::forUsersBackport(caller);
  const std::string rest =
      function.header.substr(function.header.find('(')) + function.body;
  function.registry->addTraitsTo(context->traits);
  auto compiled = std::make_unique<CompiledBackport>();
  compiled->function = &compileFunction(
      compiled->unit,
      c10::QualifiedName(kBackportPrefix),
      c10::str("def ", function.name, "_", serial, rest, context->tag()),
      function.file,
      firstLineOf(function),
      std::make_shared<UsersResolver>());
  compiled->findings = context->report.findings;
  return compiled;
}

// Two archives may have different classes of one name.
void appendKey(std::string& key, const TypePtr& type) {
  key += type->annotation_str() + ";";
  if (type->kind() == ClassType::Kind) {
    key += c10::str(static_cast<const void*>(type.get()));
    return;
  }
  for (const TypePtr& contained : type->containedTypes()) {
    appendKey(key, contained);
  }
}

Value* emitCompiled(
    const CompiledBackport& compiled,
    bool inlined,
    const Call& call,
    const std::vector<Value*>& inputs) {
  if (!inlined) {
    return emitFunctionCall(*compiled.function, call, inputs);
  }
  Node* const after = call.graph.insertPoint();
  Node* const before = after->prev();
  Value* result =
      insertGraph(call.graph, *graphOf(*compiled.function), inputs).at(0);
  // Errors are to show the user's line.
  forEachNode({before->next(), after}, [&](Node* node) {
    node->setSourceRange(call.loc);
  });
  return result;
}

const CompiledBackport& compileHelper(
    const std::string& name,
    const Call& call,
    const std::vector<Value*>& inputs) {
  const Backport* function = Registry::get().function(name);
  if (function == nullptr || function->parameters.size() != inputs.size()) {
    throw ErrorReport(call.loc)
        << name << " is no helper with " << inputs.size() << " parameters";
  }
  const CompiledBackport* compiled = compileBackport(
      call.context, *function, "", fmap(inputs, [](Value* input) {
        return unshapedType(input->type());
      }));
  if (compiled == nullptr || compiled->function == nullptr) {
    throw ErrorReport(call.loc)
        << (compiled ? compiled->refusal : name + " calls itself");
  }
  return *compiled;
}

} // namespace

const CompiledBackport* compileBackport(
    const LoadContext& context,
    const Backport& function,
    const std::string& op,
    const std::vector<TypePtr>& types) {
  static auto& mutex = *new std::recursive_mutex;
  static auto& cache =
      *new std::unordered_map<std::string, std::unique_ptr<CompiledBackport>>;
  static size_t count = 0;

  const bool is_users = function.registry->isUsers();
  std::string key =
      c10::str(&function, is_users && context.has_low_precision, op) +
      (context.options.for_later_releases ? ";later;" : ";") +
      (context.specialized ? "called;" : "");
  for (const TypePtr& type : types) {
    appendKey(key, type);
  }
  const std::lock_guard<std::recursive_mutex> lock(mutex);
  const auto entry = cache.emplace(key, nullptr);
  std::unique_ptr<CompiledBackport>& compiled = entry.first->second;
  if (entry.second) {
    try {
      compiled = is_users ? compileUsers(context, function, ++count)
                          : compile(context, function, op, types, ++count);
    } catch (...) {
      cache.erase(key);
      throw;
    }
  }
  return compiled.get();
}

const FunctionSchema& signatureOf(const Backport& function) {
  static auto& mutex = *new std::mutex;
  static auto& known = *new std::unordered_map<const Backport*, FunctionSchema>;
  const std::lock_guard<std::mutex> lock(mutex);
  if (known.count(&function) == 0) {
    Parser parser(std::make_shared<Source>(
        function.header + function.body + "\n",
        function.file,
        firstLineOf(function)));
    const Def definition(parser.parseFunction(/*is_method=*/false));
    known.emplace(
        &function,
        ScriptTypeParser(nativeResolver())
            .parseSchemaFromDef(definition, /*skip_self=*/false));
  }
  return known.at(&function);
}

Value* emitFunctionCall(
    Function& function,
    const Call& call,
    const std::vector<Value*>& inputs) {
  MatchedSchema match;
  match.inputs = inputs;
  match.return_types = {graphOf(function)->outputs().at(0)->type()};
  Value* result = call.graph.insertFunctionCall(&function, match);
  result->node()->setSourceRange(call.loc);
  result->node()->input(0)->node()->setSourceRange(call.loc);
  return result;
}

Value* emitBackport(
    const CompiledBackport& compiled,
    const Call& call,
    const std::vector<Value*>& inputs) {
  repeatFindings(compiled, call.context, call.loc);
  return emitCompiled(compiled, compiled.inlined, call, inputs);
}

const Backport* resolveOp(Call& call) {
  if (!startsWith(call.op, kOpNamespace)) {
    return nullptr;
  }
  const size_t start = sizeof(kOpNamespace) - 1;
  const size_t space = call.op.find(' ');
  const Backport* caller =
      Registry::get().function(call.op.substr(start, space - start));
  call.op.erase(0, space + 1);
  return caller;
}

Value* emitHelper(
    const std::string& name,
    const Call& call,
    const std::vector<Value*>& inputs) {
  return emitBackport(compileHelper(name, call, inputs), call, inputs);
}

Value* callHelper(
    const std::string& name,
    const Call& call,
    const std::vector<Value*>& inputs) {
  return emitCompiled(compileHelper(name, call, inputs), false, call, inputs);
}

bool fitsAnnotation(const TypePtr& type, const std::string& annotation) {
  static auto& mutex = *new std::mutex;
  static auto& parsed = *new std::unordered_map<std::string, TypePtr>;
  const std::lock_guard<std::mutex> lock(mutex);
  TypePtr& bound = parsed[annotation];
  if (!bound) {
    bound = ScriptTypeParser().parseType(annotation);
  }
  return type->isSubtypeOf(bound);
}

} // namespace compat
} // namespace jit
} // namespace torch
