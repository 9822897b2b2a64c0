#include <torch/csrc/jit/compat/operators/autocast.h>

#include <torch/csrc/jit/compat/operators/backport_compiler.h>
#include <torch/csrc/jit/compat/operators/replaced_dtypes.h>
#include <torch/csrc/jit/compat/source/text.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

constexpr char kMark[] = "libtorch_compat_mark::autocast";

// TorchScript has one policy for both devices, and it is not eager mode's.
constexpr char kToReduced[] =
    "addbmm addmm addmv addr baddbmm bmm chain_matmul linear matmul mm mv "
    "_convolution conv1d conv2d conv3d conv_tbc conv_transpose1d convolution "
    "cudnn_convolution cudnn_convolution_transpose prelu gru_cell lstm_cell "
    "rnn_relu_cell rnn_tanh_cell _thnn_fused_gru_cell _thnn_fused_lstm_cell";
constexpr char kToFull[] =
    "add sub mul div addcdiv addcmul atan2 bilinear cross dot equal index_put "
    "tensordot acos asin cosh sinh tan erfinv exp expm1 log log10 log1p log2 "
    "logsumexp pow reciprocal rsqrt gelu softplus group_norm layer_norm "
    "native_layer_norm frobenius_norm nuclear_norm renorm cdist dist pdist "
    "cosine_similarity binary_cross_entropy_with_logits cosine_embedding_loss "
    "hinge_embedding_loss kl_div l1_loss margin_ranking_loss mse_loss "
    "multi_margin_loss multilabel_margin_loss nll_loss nll_loss2d "
    "smooth_l1_loss soft_margin_loss triplet_margin_loss";
constexpr char kToFullWithoutDtype[] = "cumprod cumsum log_softmax prod sum";

// A runtime that has autocast keeps it for archives that may be its own.
bool takesOverAutocast(const Origin& origin) {
  const Report& report = origin.report;
  return origin.has_autocast &&
      kRuntime < (runtimeLacks(kScriptAutocastSince) ? report.newest_exporter
                                                     : report.oldest_exporter);
}

// The function of autocast.script for the call's tensors, or null.
const char* castFor(const Call& call) {
  const std::string name =
      startsWith(call.op, "aten::") ? call.op.substr(6) : "";
  const bool needs_no_dtype =
      name == "softmax" || hasWord(kToFullWithoutDtype, name);
  if (!needs_no_dtype && !hasWord(kToReduced, name) &&
      !hasWord(kToFull, name)) {
    return nullptr;
  }
  const std::vector<Binding> bindings = Binding::toNewest(call);
  if (bindings.empty() || bindings[0].schema().is_mutable()) {
    return nullptr;
  }
  const auto dtype = bindings[0].schema().argumentIndexWithName("dtype");
  if (needs_no_dtype && dtype &&
      bindings[0].type(*dtype, call)->kind() != NoneType::Kind) {
    return nullptr;
  }
  if (name == "softmax") {
    return "autocast_to_full_on_gpu";
  }
  return hasWord(kToReduced, name) ? "autocast_to_reduced" : "autocast_to_full";
}

Value* insertMark(const Call& call, const char* helper, Value* value) {
  Node* mark = call.graph.create(Symbol::fromQualString(kMark), {value});
  return call.graph.insertNode(mark->s_(attr::name, helper))
      ->setSourceRange(call.loc)
      ->output()
      ->setType(unshapedType(value->type()));
}

bool handlesAutocast(const Node& node, const char* kind) {
  return node.kind() == Symbol::prim(kind) &&
      endsWith(
             node.inputs()[0]->type()->annotation_str(),
             "amp.autocast_mode.autocast");
}

// Puts the callee's code, with its marks, after the call, which is left unused.
bool inlineMarkedCallee(Node* call, const Origin& origin) {
  Function* callee = calleeOf(*call);
  if (callee == nullptr) {
    return false;
  }
  const auto marked = origin.marked_graphs.find(graphOf(*callee));
  if (marked == origin.marked_graphs.end()) {
    return false;
  }
  const WithInsertPoint guard(call->next());
  const size_t first = call->kind() == prim::CallFunction ? 1 : 0;
  call->output()->replaceAllUsesWith(
      insertGraph(
          *call->owningGraph(), *marked->second, call->inputs().slice(first))
          .at(0));
  return true;
}

// `outer` holds the dtype for each device while the model runs. It is null
// outside all regions.
void resolveBlock(Block& block, Value* outer, Origin& origin) {
  Graph& graph = *block.owningGraph();
  std::vector<Value*> states = {outer};
  for (auto at = block.nodes().begin(); at != block.nodes().end(); ++at) {
    Node* node = *at;
    Value* state = states.back();
    const SourceRange loc = node->sourceRange();
    const Call site{loc, graph, "", {}};
    if (handlesAutocast(*node, "Enter")) {
      const WithInsertPoint guard(node);
      Value* region = node->input(0);
      states.push_back(emitHelper(
          "enter_autocast",
          site,
          {state != nullptr ? state : graph.insertConstant(IValue()),
           graph.insertGetAttr(region, "device"),
           graph.insertGetAttr(region, "_enabled"),
           emitReplacedDtype(
               site, graph.insertGetAttr(region, "fast_dtype"))}));
      node->output()->replaceAllUsesWith(region);
      note(
          origin,
          Finding::Action::ChangedMeaning,
          "torch.autocast",
          "Its casts are written into the code.",
          loc);
    } else if (handlesAutocast(*node, "Exit") && states.size() > 1) {
      states.pop_back();
    } else if (node->kind() == Symbol::fromQualString(kMark)) {
      const WithInsertPoint guard(node);
      node->output()->replaceAllUsesWith(
          state == nullptr
              ? node->input()
              : callHelper(node->s(attr::name), site, {node->input(), state}));
    } else if (state == nullptr || !inlineMarkedCallee(node, origin)) {
      // Forked code starts with autocast off.
      const bool inherits =
          node->kind() == prim::If || node->kind() == prim::Loop;
      for (Block* inner : node->blocks()) {
        resolveBlock(*inner, inherits ? state : nullptr, origin);
      }
      continue;
    }
    at.destroyCurrent();
  }
}

} // namespace

bool markForAutocast(const Origin& origin, Call& call) {
  const char* cast = takesOverAutocast(origin) ? castFor(call) : nullptr;
  if (cast == nullptr) {
    return false;
  }
  for (Call::Argument& argument : call.arguments) {
    const TypePtr type = argument.value->type();
    if (type->kind() != NoneType::Kind &&
        type->isSubtypeOf(OptionalType::ofTensor())) {
      argument.value = insertMark(call, cast, argument.value);
    }
  }
  return true;
}

Value* markAnswerForAutocast(
    const Origin& origin,
    const Call& call,
    Value* answer) {
  const bool of_gpu = call.op == "aten::is_autocast_enabled";
  if (!takesOverAutocast(origin) ||
      !(of_gpu || call.op == "aten::is_autocast_cpu_enabled")) {
    return answer;
  }
  return insertMark(
      call, of_gpu ? "or_autocast_on_gpu" : "or_autocast_on_cpu", answer);
}

void resolveAutocast(const std::shared_ptr<Graph>& graph, Origin& origin) {
  if (takesOverAutocast(origin)) {
    origin.marked_graphs[graph] = graph->copy();
    resolveBlock(*graph->block(), nullptr, origin);
  }
}

} // namespace compat
} // namespace jit
} // namespace torch
