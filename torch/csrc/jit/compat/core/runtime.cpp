#include <torch/csrc/jit/compat/core/runtime.h>

#include <ATen/autocast_mode.h>
#include <torch/csrc/jit/frontend/parser.h>
#include <torch/csrc/jit/frontend/tree_views.h>

#include <algorithm>

namespace torch {
namespace jit {
namespace compat {
namespace {

// Access checks do not apply to the arguments of an explicit instantiation, and
// a member that moves or changes its type stops the build.
AdapterPointer& adapterOf(Reader& reader);
std::string& rootOf(Reader& reader);

template <AdapterPointer Reader::*Adapter, std::string Reader::*Root>
struct ReaderMembers {
  friend AdapterPointer& adapterOf(Reader& reader) {
    return reader.*Adapter;
  }
  friend std::string& rootOf(Reader& reader) {
    return reader.*Root;
  }
};
template struct ReaderMembers<&Reader::in_, &Reader::archive_name_plus_slash_>;

using Patterns = std::vector<RewritePatternDescr>;
Patterns& patternsIn(SubgraphRewriter& rewriter);

template <Patterns SubgraphRewriter::*Member>
struct RewriterMembers {
  friend Patterns& patternsIn(SubgraphRewriter& rewriter) {
    return rewriter.*Member;
  }
};
template struct RewriterMembers<&SubgraphRewriter::patterns_>;

} // namespace

ByteSource bytesOf(const caffe2::serialize::ReadAdapterInterface& adapter) {
  const uint64_t size = adapter.size();
  return {
      size,
      [size, &adapter](
          uint64_t position, void* buffer, size_t count) -> size_t {
        // The adapters throw when asked for more than there is.
        count = std::min<uint64_t>(count, size - std::min(size, position));
        return count == 0 ? 0 : adapter.read(position, buffer, count);
      }};
}

ByteSource bytesOf(Reader& reader) {
  return bytesOf(*adapterOf(reader));
}

AdapterPointer& adapterIn(Reader& reader) {
  return adapterOf(reader);
}

void setRoot(Reader& reader, const std::string& root) {
  rootOf(reader) = root;
}

const Patterns& patternsOf(SubgraphRewriter& rewriter) {
  return patternsIn(rewriter);
}

std::shared_ptr<Graph> graphOf(Function& function) {
#if LIBTORCH_HAS_GRAPH_FUNCTIONS
  return toGraphFunction(function).graph();
#else
  return function.graph();
#endif
}

Function* calleeOf(const Node& node) {
  Function* callee = nullptr;
  if (node.kind() == prim::CallFunction) {
    callee = node.inputs()[0]->type()->expect<FunctionType>()->function();
  } else if (node.kind() == prim::CallMethod) {
    const auto owner = node.inputs()[0]->type()->cast<ClassType>();
    callee = owner ? owner->findMethod(node.s(attr::name)) : nullptr;
  }
  return callee != nullptr && callee->isGraphFunction() ? callee : nullptr;
}

void runOperation(Operation& operation, Stack& stack) {
#if LIBTORCH_RUNS_ON_STACK_POINTER
  operation(&stack);
#else
  operation(stack);
#endif
}

bool isAutocastOn() {
#if LIBTORCH_HAS_AUTOCAST_BY_DEVICE
  return at::autocast::is_autocast_enabled(at::kCUDA) ||
      at::autocast::is_autocast_enabled(at::kCPU);
#elif LIBTORCH_HAS_CPU_AUTOCAST
  return at::autocast::is_enabled() || at::autocast::is_cpu_enabled();
#else
  return at::autocast::is_enabled();
#endif
}

Function& compileFunction(
    CompilationUnit& unit,
    const c10::QualifiedName& prefix,
    const std::string& text,
    const std::string& file,
    size_t line,
    const ResolverPtr& resolver) {
  Parser parser(std::make_shared<Source>(text, file, line));
  const Def definition(parser.parseFunction(/*is_method=*/false));
#if LIBTORCH_HAS_PROPERTIES
  return *unit.define(prefix, {}, {}, {definition}, {resolver}, nullptr).at(0);
#else
  return *unit.define(prefix, {definition}, {resolver}, nullptr).at(0);
#endif
}

std::string endOfSource(const SourceRange& range, size_t count) {
  if (!range.source()) {
    return "";
  }
#if LIBTORCH_HAS_SOURCE_CORDS
  const auto& text = range.source()->text_str();
  count = std::min(count, text.size());
  return text.substr(text.size() - count, count).str();
#else
  const auto& text = range.source()->text();
  count = std::min(count, text.size());
  return std::string(text.data() + text.size() - count, count);
#endif
}

std::string archivePlace(const SourceRange& range) {
  const auto place = range.file_line_col();
  return place ? c10::str(std::get<0>(*place), ":", std::get<1>(*place)) : "";
}

// Old runtimes export no way to ask for the exporter's source but to
// have it printed. It comes first, as `File "net.py", line 3` for a scripted
// model, or as a stack of `net.py(3): forward` for a traced one.
std::string exporterPlace(const SourceRange& range) {
  const std::string printed = range.str();
  const size_t end = printed.find("Serialized ");
  if (end == std::string::npos) {
    return "";
  }
  const std::string first =
      printed.substr(0, std::min(end, printed.find('\n')));
  const size_t file = first.find("File \"");
  const size_t line = first.rfind("\", line ");
  if (file != std::string::npos && line != std::string::npos &&
      file + 6 <= line) {
    return first.substr(file + 6, line - file - 6) + ":" +
        std::to_string(std::strtoull(first.c_str() + line + 8, nullptr, 10));
  }
  const size_t close = first.rfind("): ");
  const size_t open = first.rfind('(', close);
  if (close != std::string::npos && open != std::string::npos) {
    return first.substr(0, open) + ":" +
        first.substr(open + 1, close - open - 1);
  }
  return "";
}

} // namespace compat
} // namespace jit
} // namespace torch
