#include <torch/csrc/jit/compat/source/contexts.h>

#include <torch/csrc/jit/compat/support/features.h>
#include <torch/csrc/jit/compat/support/text.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

constexpr char kEnterProfiler[] = "ops.profiler._record_function_enter";

} // namespace

bool ContextRewriter::hasWork(const std::string& source, Release runtime) {
  return runtime < kProfilerClassSince && contains(source, "def __exit__");
}

void ContextRewriter::rewrite() {
  if (runtime_ < kExitResultSince) {
    dropResultOfExit();
  }
  useOlderProfiler();
}

// TorchScript ignores what __exit__ returns, but the runtime insists on None.
void ContextRewriter::dropResultOfExit() {
  const size_t count = statement_.tokens().size();
  if (statement_.is(0, "def") || statement_.indent() == 0) {
    in_exit_with_result_ = statement_.is(1, "__exit__") && count > 4 &&
        !statement_.is(count - 2, "NoneType") &&
        !statement_.is(count - 2, "None");
    const size_t close =
        in_exit_with_result_ ? statement_.findBeside(2, ")") : count;
    if (close + 1 < count) {
      statement_.replace(close + 1, count - 1, "-> None:");
    }
  } else if (in_exit_with_result_ && statement_.is(0, "return")) {
    statement_.replace(0, 0, "_ignored =");
  }
}

// The handle of torch.autograd.profiler.record_function used to be a tensor,
// and a range had a name but no arguments.
void ContextRewriter::useOlderProfiler() {
  const size_t count = statement_.tokens().size();
  for (size_t i = 0; i < count; ++i) {
    if (statement_.is(i, "__torch__.torch.classes.profiler._RecordFunction")) {
      statement_.replace(i, i, "Tensor");
    } else if (
        statement_.is(i + 1, "(") && i + 2 < count &&
        startsWith(statement_.text(i), kEnterProfiler)) {
      statement_.replace(i, i, kEnterProfiler);
      const size_t comma = statement_.findBeside(i + 2, ",");
      const size_t close = statement_.findBeside(i + 1, ")");
      if (runtime_ < kProfilerArgumentsSince && comma < close) {
        statement_.replace(comma, close - 1, "");
      }
    }
  }
}

} // namespace compat
} // namespace jit
} // namespace torch
