#include <torch/csrc/jit/compat/passes/long_functions.h>

#include <torch/csrc/jit/compat/core/load_context.h>
#include <torch/csrc/jit/compat/core/walker.h>
#include <torch/csrc/jit/compat/support/settings.h>

#include <ATen/core/grad_mode.h>
#include <torch/csrc/jit/api/module.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <shared_mutex>

namespace torch {
namespace jit {

// LibTorch exports it, but does not ship its header.
TORCH_API bool canFuseOnCPU();

namespace compat {
namespace {

// Up to this many, the passes take a few tenths of a second.
constexpr size_t kMostNodesOptimized = 3000;

// What a function would be with its calls inlined.
struct InlinedFunction {
  size_t nodes = 0;
  bool is_newer = false;
  bool expects_float32_products = false;

  bool isTooLong() const {
    return nodes > kMostNodesOptimized;
  }

  // Stops counting once it is too long.
  void add(Graph& graph) {
    findNode(graph.block(), [this](const Node* node) {
      ++nodes;
      if (!is_newer) {
        const Release exporter = oldestExporterOf(node->sourceRange());
        is_newer = kRuntime < exporter;
        expects_float32_products = kMultipliesInTf32.end <= exporter;
      }
      Function* callee = calleeOf(*node);
      if (callee != nullptr && !isTooLong()) {
        add(*graphOf(*callee));
      }
      return isTooLong();
    });
  }
};

// Every call of a model comes here, from any number of threads.
InlinedFunction surveyOf(Function& function) {
  using Key = std::weak_ptr<Graph>;
  static auto& mutex = *new std::shared_timed_mutex;
  static auto& known =
      *new std::map<Key, InlinedFunction, std::owner_less<Key>>;
  static size_t size_to_sweep_at = 0;

  const std::shared_ptr<Graph> graph = graphOf(function);
  {
    const std::shared_lock<std::shared_timed_mutex> reading(mutex);
    const auto found = known.find(graph);
    if (found != known.end()) {
      return found->second;
    }
  }
  InlinedFunction inlined;
  inlined.add(*graph);
  if (inlined.isTooLong() && inlined.is_newer) {
    log(function.qualname().qualifiedName() +
        " is long, and is optimized only where operators can be fused");
  }
  const std::lock_guard<std::shared_timed_mutex> writing(mutex);
  if (known.size() >= size_to_sweep_at) {
    for (auto each = known.begin(); each != known.end();) {
      each = each->first.expired() ? known.erase(each) : std::next(each);
    }
    size_to_sweep_at = 2 * known.size();
  }
  known.emplace(graph, inlined);
  return inlined;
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

} // namespace

void runFunction(GraphFunction* function, Stack& stack) {
  function->ensure_defined();
  const size_t count = std::min(function->num_inputs(), stack.size());
  const InlinedFunction inlined = surveyOf(*function);
  const bool is_long = inlined.isTooLong() && inlined.is_newer;
  const GraphOptimizerEnabledGuard optimizer(
      getGraphExecutorOptimize() && (!is_long || mayFuse(last(stack, count))));
#if LIBTORCH_HAS_TF32
  c10::optional<at::NoTF32Guard> in_float32;
  if (inlined.expects_float32_products) {
    in_float32.emplace();
  }
#endif
  stock.run_function(function, stack);
}

} // namespace compat
} // namespace jit
} // namespace torch
