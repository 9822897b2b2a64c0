#include <torch/csrc/jit/compat/specialize/calls.h>

#include <torch/csrc/jit/compat/core/load_context.h>
#include <torch/csrc/jit/compat/ops/backport_compiler.h>
#include <torch/csrc/jit/compat/specialize/freezing.h>
#include <torch/csrc/jit/compat/support/settings.h>

#include <ATen/Context.h>
#include <ATen/core/grad_mode.h>
#include <torch/csrc/jit/passes/common_subexpression_elimination.h>
#include <torch/csrc/jit/passes/constant_pooling.h>
#include <torch/csrc/jit/passes/constant_propagation.h>
#include <torch/csrc/jit/passes/pass_manager.h>
#include <torch/csrc/jit/resource_guard.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <shared_mutex>

namespace torch {
namespace jit {

// LibTorch exports it, but does not ship its header.
TORCH_API bool canFuseOnCPU();

namespace compat {
namespace {

// After so many, calls get a graph without premises about their arguments.
constexpr size_t kMostSpecializations = 16;

thread_local bool runs_without_optimizer = false;

template <typename Work>
void withoutOptimizer(const Work& work) {
  const GraphOptimizerEnabledGuard optimizer(false);
  const ResourceGuard restore(
      [before = runs_without_optimizer] { runs_without_optimizer = before; });
  runs_without_optimizer = true;
  work();
}

bool isOnGpu(const IValue& argument) {
  if (argument.isModule()) {
    for (const at::Tensor& first : argument.toModule().parameters()) {
      return first.defined() && first.is_cuda();
    }
  }
  return argument.isTensor() && argument.toTensor().defined() &&
      argument.toTensor().is_cuda();
}

// With gradients the fusers work only on symbolic derivatives, which newer code
// does not get.
bool mayFuse(at::ArrayRef<IValue> arguments) {
  return !at::GradMode::is_enabled() &&
      (canFuseOnCPU() ||
       std::any_of(arguments.begin(), arguments.end(), isOnGpu));
}

// Another library, such as a compiler, may have put its own into the optimizer.
bool hasCustomPasses() {
  const size_t of_fuser = runtimeIsIn(kRegistersFuser) ? 1 : 0;
  return getCustomPrePasses().size() + getCustomPostPasses().size() > of_fuser;
}

// What the calling thread has set.
struct Modes {
  bool without_gradients;
  bool keeps_precision;
  bool needs_optimizer;

  bool operator==(const Modes& other) const {
    return without_gradients == other.without_gradients &&
        keeps_precision == other.keeps_precision &&
        needs_optimizer == other.needs_optimizer;
  }
};

// Runs one specialized graph.
struct Runner {
  Modes modes;
  Premises premises;
  std::unique_ptr<GraphFunction> optimized;
  GraphExecutor plain;

  void run(Stack& stack) {
    if (optimized) {
      stock.run_function(optimized.get(), stack);
    } else {
      withoutOptimizer([&] { plain.run(stack); });
    }
  }
};

class Runners : public CustomClassHolder {
 public:
  explicit Runners(Function& function) {
    const Node* newer = function.qualname().prefix() == kBackportPrefix
        ? nullptr
        : findNewerCode(function);
    has_fixes = newer != nullptr;
    if (has_fixes) {
      exporter = oldestExporterOf(newer->sourceRange());
      takes_faster_forms_ =
          takesFasterForms(newer->sourceRange()) && !at::hasMKLDNN();
    }
  }

  Runner& runnerFor(Function& function, at::ArrayRef<IValue> arguments) {
    const bool keeps_precision =
        !isAutocastOn() && at::get_default_dtype().itemsize() >= sizeof(float);
    const Modes modes = {
        !at::GradMode::is_enabled(),
        keeps_precision,
        !runtimeIsIn(kOptimizesSlowly) || exporter <= kRuntime ||
            !keeps_precision || mayFuse(arguments)};
    const auto find = [&] {
      return std::find_if(runners_.begin(), runners_.end(), [&](Runner& each) {
        return each.modes == modes && each.premises.holdFor(arguments);
      });
    };
    {
      const std::shared_lock<std::shared_timed_mutex> reading(mutex_);
      const auto found = find();
      if (found != runners_.end()) {
        return *found;
      }
    }
    const std::lock_guard<std::shared_timed_mutex> writing(mutex_);
    const auto found = find();
    if (found != runners_.end()) {
      return *found;
    }
    const bool is_full = runners_.size() >= kMostSpecializations;
    runners_.push_back(makeRunner(
        function, modes, is_full ? at::ArrayRef<IValue>() : arguments));
    return runners_.back();
  }

  bool has_fixes;
  Release exporter = {0, 0};

 private:
  Runner makeRunner(
      Function& function,
      Modes modes,
      at::ArrayRef<IValue> arguments) const {
    Situation situation;
    situation.arguments = arguments;
    situation.without_gradients = modes.without_gradients;
    situation.keeps_precision = modes.keeps_precision;
    situation.with_faster_forms = takes_faster_forms_;
    Specialization made = specialize(function, situation);
    Runner runner{modes, std::move(made.premises), nullptr, {}};
    if (modes.needs_optimizer || made.has_opaque_calls || hasCustomPasses()) {
      runner.optimized = std::make_unique<GraphFunction>(
          function.qualname(), made.graph, nullptr);
    } else {
      withoutOptimizer([&] {
        ConstantPropagation(made.graph);
        ConstantPooling(made.graph);
        EliminateCommonSubexpression(made.graph);
      });
      runner.plain = GraphExecutor(made.graph, function.name());
    }
    log(c10::str(
        function.qualname().qualifiedName(),
        " is specialized for this call, and runs ",
        runner.optimized ? "with" : "without",
        " the optimizer"));
    return runner;
  }

  bool takes_faster_forms_ = false;
  std::shared_timed_mutex mutex_;
  std::list<Runner> runners_;
};

// They hang on the graph's inputs, which no copy of the graph takes along. So
// they are freed with the function, and with them the weights of a frozen one.
Runners& runnersOf(Function& function) {
  static auto& mutex = *new std::shared_timed_mutex;
  static const Symbol key = Symbol::attr("libtorch_compat");
  Node& holder = *graphOf(function)->param_node();
  const auto get = [&]() -> Runners& {
    return static_cast<Runners&>(*holder.ival(key).toCapsule());
  };
  {
    const std::shared_lock<std::shared_timed_mutex> reading(mutex);
    if (holder.hasAttribute(key)) {
      return get();
    }
  }
  auto runners = c10::make_intrusive<Runners>(function);
  const std::lock_guard<std::shared_timed_mutex> writing(mutex);
  if (!holder.hasAttribute(key)) {
    holder.ival_(key, IValue::make_capsule(std::move(runners)));
  }
  return get();
}

} // namespace

// The only calls left in a specialized graph are those of faster forms, which
// are long. The oldest executor would inline them even with its optimizer off.
void inlineCalls(Graph& graph) {
  specializeIfFreezing(graph);
  if (!runs_without_optimizer) {
    stock.inline_calls(graph);
  }
}

// Given a graph, it asks for each write whether any live value sees it, which
// takes time in the square of the graph's size. Given a block, it keeps writes.
void eliminateDeadCode(
    const std::shared_ptr<Graph>& graph,
    DCESideEffectPolicy policy) {
  if (runs_without_optimizer) {
    EliminateDeadCode(graph->block(), /*recurse=*/true, policy);
  } else {
    stock.eliminate_dead_code(graph, policy);
  }
}

void runFunction(GraphFunction* function, Stack& stack) {
  function->ensure_defined();
  Runners& runners = runnersOf(*function);
  if (!runners.has_fixes || stack.size() < function->num_inputs()) {
    stock.run_function(function, stack);
    return;
  }
#if LIBTORCH_HAS_TF32
  c10::optional<at::NoTF32Guard> in_float32;
  if (runtimeIsIn(kMultipliesInTf32) &&
      kMultipliesInTf32.end <= runners.exporter) {
    in_float32.emplace();
  }
#endif
  runners.runnerFor(*function, last(stack, function->num_inputs())).run(stack);
}

} // namespace compat
} // namespace jit
} // namespace torch
