#include <torch/csrc/jit/compat/operators/backport_compiler.h>

#include <torch/csrc/jit/compat/optimiser/guards.h>
#include <torch/csrc/jit/compat/settings.h>
#include <torch/csrc/jit/compat/source/text.h>

#include <torch/csrc/jit/frontend/resolver.h>
#include <torch/csrc/jit/frontend/schema_matching.h>
#include <torch/csrc/jit/frontend/script_type_parser.h>
#include <torch/csrc/jit/frontend/sugared_value.h>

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
constexpr char kRest[] = "*rest";
constexpr int kMostNodesInlined = 32;

c10::optional<IValue> namedConstant(const std::string& name) {
  static const auto& constants = *new std::unordered_map<std::string, IValue>{
      {"uint8", at::kByte},
      {"int8", at::kChar},
      {"int16", at::kShort},
      {"int32", at::kInt},
      {"int64", at::kLong},
      {"float16", at::kHalf},
      {"float32", at::kFloat},
      {"float64", at::kDouble},
      {"complex64", at::ScalarType::ComplexFloat},
      {"complex128", at::ScalarType::ComplexDouble},
      {"bool_", at::kBool},
      {"bfloat16", at::kBFloat16},
      {"inf", std::numeric_limits<double>::infinity()},
      {"nan", std::numeric_limits<double>::quiet_NaN()},
      {"pi", M_PI},
  };
  const auto found = constants.find(name);
  return found == constants.end() ? c10::nullopt
                                  : c10::make_optional(found->second);
}

SugaredValuePtr builtin(const std::string& op) {
  return std::make_shared<BuiltinFunction>(
      Symbol::fromQualString(op), c10::nullopt);
}

class BackportResolver : public Resolver {
 public:
  BackportResolver(std::string op, std::vector<TypePtr> types)
      : op_(std::move(op)), types_(std::move(types)) {}

  SugaredValuePtr resolveValue(
      const std::string& name,
      ResolvedFunction& function,
      const SourceRange& loc) override {
    if (name == "torch" || name == "prim" || name == "quantized") {
      return std::make_shared<BuiltinModule>(name == "torch" ? "aten" : name);
    }
    if (name == "OP") {
      return op_.empty() ? nullptr : builtin(op_);
    }
    if (name == "fail") {
      return builtin("prim::RaiseException");
    }
    if (name == "annotate" || name == "unchecked_cast") {
      return SpecialFormValue::create(Symbol::prim(name));
    }
    if (const auto constant = namedConstant(name)) {
      return std::make_shared<SimpleValue>(
          function.graph()->insertConstant(*constant, loc));
    }
    return BackportIndex::get().function(name)
        ? builtin(kHelperNamespace + name)
        : nullptr;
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
  for (size_t at = 0; (at = text.find(kRest, at)) != std::string::npos;) {
    text.replace(at, sizeof(kRest) - 1, rest);
  }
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
bool isSmallAndLoopFree(const Block& block, int& nodes_left) {
  for (const Node* node : block.nodes()) {
    if (node->kind() == prim::Loop || --nodes_left < 0) {
      return false;
    }
    for (const Block* inner : node->blocks()) {
      if (!isSmallAndLoopFree(*inner, nodes_left)) {
        return false;
      }
    }
  }
  return true;
}

// The runtime numbers each further copy of a name in a graph by trying every
// number before it. In a long function that would take quadratic time.
void forgetNames(Block& block) {
  for (Node* node : block.nodes()) {
    for (Value* output : node->outputs()) {
      output->setDebugName("");
    }
    for (Block* inner : node->blocks()) {
      for (Value* input : inner->inputs()) {
        input->setDebugName("");
      }
      forgetNames(*inner);
    }
  }
}

std::unique_ptr<CompiledBackport> compile(
    const Backport& function,
    const std::string& op,
    const std::vector<TypePtr>& types,
    size_t serial) {
  const auto origin = Origin::create(Origin::Kind::Backport);
  auto compiled = std::make_unique<CompiledBackport>();
  try {
    compiled->function = &compileFunction(
        compiled->unit,
        c10::QualifiedName("__torch__.libtorch_compat"),
        specialisedText(function, types.size(), serial) + origin->tag(),
        "libtorch-compat/backports/" + function.file,
        function.line,
        std::make_shared<BackportResolver>(
            op.empty() ? "" : kOpNamespace + function.name + " " + op, types));
  } catch (const ErrorReport& error) {
    compiled->refusal = "the backport " + function.name +
        " does not compile here: " + error.what();
    return compiled;
  }
  const auto graph = graphOf(*compiled->function);
  int nodes_left = kMostNodesInlined;
  compiled->inlined = isSmallAndLoopFree(*graph->block(), nodes_left);
  compiled->refusal = unconditionalRefusal(*graph);
  if (!compiled->inlined) {
    guardAgainstOptimiser(*graph, *origin);
  }
  forgetNames(*graph->block());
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

void pointAt(Node* node, const SourceRange& loc) {
  node->setSourceRange(loc);
  for (Block* block : node->blocks()) {
    for (Node* inner : block->nodes()) {
      pointAt(inner, loc);
    }
  }
}

Value* emitCompiled(
    const CompiledBackport& compiled,
    bool inlined,
    const Call& call,
    const std::vector<Value*>& inputs) {
  Node* const after = call.graph.insertPoint();
  Node* const before = after->prev();
  const auto graph = graphOf(*compiled.function);
  MatchedSchema match;
  match.inputs = inputs;
  match.return_types = {graph->outputs().at(0)->type()};
  Value* result = inlined
      ? insertGraph(call.graph, *graph, inputs).at(0)
      : call.graph.insertFunctionCall(compiled.function, match);
  // Errors are to show the user's line.
  for (Node* node = before->next(); node != after; node = node->next()) {
    pointAt(node, call.loc);
  }
  return result;
}

const CompiledBackport& compileHelper(
    const std::string& name,
    const Call& call,
    const std::vector<Value*>& inputs) {
  const Backport* function = BackportIndex::get().function(name);
  if (function == nullptr || function->parameters.size() != inputs.size()) {
    throw ErrorReport(call.loc)
        << name << " is no helper with " << inputs.size() << " parameters";
  }
  const CompiledBackport* compiled =
      compileBackport(*function, "", fmap(inputs, [](Value* input) {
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
    const Backport& function,
    const std::string& op,
    const std::vector<TypePtr>& types) {
  static auto& mutex = *new std::recursive_mutex;
  static auto& cache =
      *new std::unordered_map<std::string, std::unique_ptr<CompiledBackport>>;

  std::string key =
      function.name + ";" + op + (isForLaterReleases() ? ";lasting;" : ";");
  for (const TypePtr& type : types) {
    appendKey(key, type);
  }
  const std::lock_guard<std::recursive_mutex> lock(mutex);
  const auto entry = cache.emplace(key, nullptr);
  std::unique_ptr<CompiledBackport>& compiled = entry.first->second;
  if (entry.second) {
    try {
      compiled = compile(function, op, types, cache.size());
    } catch (...) {
      cache.erase(key);
      throw;
    }
  }
  return compiled.get();
}

Value* emitBackport(
    const CompiledBackport& compiled,
    const Call& call,
    const std::vector<Value*>& inputs) {
  return emitCompiled(compiled, compiled.inlined, call, inputs);
}

const Backport* resolveOp(Call& call) {
  if (!startsWith(call.op, kOpNamespace)) {
    return nullptr;
  }
  const size_t start = sizeof(kOpNamespace) - 1;
  const size_t space = call.op.find(' ');
  const Backport* caller =
      BackportIndex::get().function(call.op.substr(start, space - start));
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
