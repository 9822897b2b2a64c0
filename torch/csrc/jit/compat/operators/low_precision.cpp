#include <torch/csrc/jit/compat/operators/low_precision.h>

#include <torch/csrc/jit/compat/operators/backport_compiler.h>
#include <torch/csrc/jit/compat/source/text.h>

#include <algorithm>
#include <cstdint>

namespace torch {
namespace jit {
namespace compat {
namespace {

// On the CPU, these and the losses are wrong by more than a rounding. An
// archive does not say which dtypes its inputs will have, so each call of them
// asks.
constexpr char kInaccurateKernels[] =
    "linear bilinear matmul mm bmm mv dot vdot inner addmm addmv addbmm "
    "baddbmm addr tensordot einsum chain_matmul linalg_multi_dot "
    "linalg_vecdot conv1d conv2d conv3d conv_transpose1d conv_transpose2d "
    "conv_transpose3d conv_tbc convolution _convolution _convolution_mode "
    "cudnn_convolution_relu "
    "cudnn_convolution_add_relu sum nansum mean prod cumsum cumprod trace "
    "logsumexp logcumsumexp var std var_mean std_mean norm frobenius_norm "
    "linalg_norm linalg_vector_norm dist softmax log_softmax layer_norm "
    "native_layer_norm group_norm native_group_norm batch_norm "
    "native_batch_norm _native_batch_norm_legit_no_training instance_norm "
    "avg_pool1d avg_pool2d avg_pool3d "
    "adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d lstm gru "
    "rnn_tanh rnn_relu lstm_cell gru_cell rnn_tanh_cell rnn_relu_cell "
    "_native_multi_head_attention _transformer_encoder_layer_fwd "
    "scaled_dot_product_attention binary_cross_entropy_with_logits "
    "pairwise_distance cosine_similarity "
    "cdist renorm linalg_matrix_norm upsample_linear1d upsample_bilinear2d "
    "upsample_trilinear3d upsample_bicubic2d grid_sampler _softmax "
    "_log_softmax _softmax_backward_data kl_div addcmul addcdiv erfinv sinc "
    "sgn sign";

// These backports round once anyway, or leave their sums to the runtime's
// kernels, which on a GPU accumulate in float32 and are faster in half.
constexpr char kAccurateBackports[] =
    "conv1d conv2d conv3d _convolution _convolution_mode "
    "cudnn_convolution_relu "
    "cudnn_convolution_add_relu _native_multi_head_attention "
    "_transformer_encoder_layer_fwd all any amax amin aminmax argsort "
    "div remainder where relu6 index pad sum mean sort "
    "hstack vstack tile repeat_interleave scatter slice_scatter "
    "select_scatter pixel_unshuffle upsample_nearest1d upsample_nearest2d "
    "upsample_nearest3d nms rms_norm native_layer_norm";

// These go by their operand's dtype, may give a view without declaring it, or
// have a kernel for any dtype.
constexpr char kNeverWidened[] =
    "to type_as _to_copy copy empty_permuted clone data grad fill zero zeros "
    "ones full empty "
    "tensor as_tensor scalar_tensor complex polar ldexp nan_to_num nextafter "
    "rand "
    "randn uniform "
    "dropout alpha_dropout feature_dropout feature_alpha_dropout atleast_1d "
    "atleast_2d atleast_3d broadcast_tensors meshgrid sum_to_size "
    "conj_physical lift _unsafe_view unsafe_chunk unsafe_split "
    "unsafe_split_with_sizes squeeze unsqueeze transpose t swapaxes swapdims "
    "as_strided resize resize_as set detach requires_grad embedding "
    "_shape_as_tensor _autocast_to_full_precision "
    "_autocast_to_reduced_precision _scaled_dot_product_flash_attention "
    "_scaled_dot_product_flash_attention_for_cpu "
    "_scaled_dot_product_efficient_attention "
    "_scaled_dot_product_cudnn_attention";

// Arguments that may be in float32 beside an input that is not, and that leave
// the result in the input's dtype.
constexpr char kAuxiliaries[] =
    "weight bias running_mean running_var attn_mask mask rois";

enum class Widening { Never, OnTheCpu, Everywhere };

bool expectsLowPrecision(const Origin& origin) {
  const DtypeReplacement* replacement = DtypeReplacement::current();
  return replacement == nullptr ? origin.has_low_precision
                                : replacement->on_cpu &&
          replacement->to == static_cast<int64_t>(at::kHalf);
}

Widening wideningOf(const Origin& origin, const Call& call) {
  std::string op = call.op;
  if (endsWith(op, "_") && !endsWith(op, "__")) {
    op.pop_back();
  }
  const std::string name = op.substr(op.find("::") + 2);
  if (origin.isBackport() || !(kRuntime < origin.report.newest_exporter) ||
      !(startsWith(op, "aten::") || startsWith(op, "torchvision::")) ||
      startsWith(name, "new_") || endsWith(name, "_like") ||
      hasWord(kNeverWidened, name)) {
    return Widening::Never;
  }
  const std::vector<BackportUse>& uses = BackportIndex::get().uses(op);
  const bool has_backport =
      std::any_of(uses.begin(), uses.end(), [](const BackportUse& use) {
        return use.kind == BackportUse::Kind::Missing;
      });
  if (has_backport && !hasWord(kAccurateBackports, name) && !isNative(call)) {
    return Widening::Everywhere;
  }
  // An archive that may be the runtime's own keeps its bits, while it keeps its
  // dtypes.
  return (kRuntime < origin.report.oldest_exporter ||
          DtypeReplacement::current() != nullptr) &&
          (expectsLowPrecision(origin) || endsWith(name, "_loss") ||
           hasWord(kInaccurateKernels, name))
      ? Widening::OnTheCpu
      : Widening::Never;
}

bool holdsTensors(const TypePtr& type) {
  return type->kind() != NoneType::Kind &&
      (type->isSubtypeOf(OptionalType::ofTensor()) ||
       type->isSubtypeOf(ListType::ofTensors()));
}

bool computesTensors(const FunctionSchema& schema) {
  // Old runtimes lose the annotation of a list of views, but not its source's.
  const auto is_viewed = [](const Argument& argument) {
    return argument.alias_info() && !argument.alias_info()->isWrite();
  };
  const std::vector<Argument>& formals = schema.arguments();
  const std::vector<Argument>& results = schema.returns();
  return !results.empty() &&
      std::none_of(formals.begin(), formals.end(), is_viewed) &&
      std::all_of(results.begin(), results.end(), [](const Argument& result) {
        return holdsTensors(result.type());
      });
}

// What the arguments of a call are for, by their places in it.
struct Roles {
  std::vector<size_t> tensors;
  std::vector<size_t> operands; // The tensors that decide the result's dtype.
  std::vector<size_t> written;
  c10::optional<size_t> dtype;
  c10::optional<size_t> needs_weights;
  bool gives_written = false;

  Roles(const Binding& binding, const Call& call) {
    const std::vector<Argument>& formals = binding.schema().arguments();
    for (size_t i = 0; i < formals.size(); ++i) {
      if (binding.isOmitted(i)) {
        continue;
      }
      const size_t place = binding.placeOf(i);
      const TypePtr type = call.arguments[place].value->type();
      const std::string& name = formals[i].name();
      if (name == "dtype" && type->kind() != NoneType::Kind) {
        dtype = place;
      }
      if (name == "need_weights") {
        needs_weights = place;
      }
      if (!holdsTensors(type) || !holdsTensors(formals[i].type())) {
        continue;
      }
      const auto& alias = formals[i].alias_info();
      const bool is_written = alias && alias->isWrite();
      gives_written |= is_written && name != "running_mean" &&
          name != "running_var" && binding.schema().returns().size() == 1;
      if (is_written || startsWith(name, "running_")) {
        written.push_back(place);
      }
      if (tensors.empty() || !hasWord(kAuxiliaries, name)) {
        operands.push_back(place);
      }
      tensors.push_back(place);
    }
  }
};

// Emits `change(values) if condition else values`.
std::vector<Value*> emitChangeIf(
    const Call& call,
    Value* condition,
    const std::vector<Value*>& values,
    const std::function<std::vector<Value*>()>& change) {
  Graph& graph = call.graph;
  Node* branch = graph.insertNode(graph.create(prim::If, {condition}, 0))
                     ->setSourceRange(call.loc);
  Block* taken = branch->addBlock();
  Block* skipped = branch->addBlock();
  const WithInsertPoint inside(taken);
  const std::vector<Value*> changed = change();
  for (size_t i = 0; i < values.size(); ++i) {
    taken->registerOutput(changed[i]);
    skipped->registerOutput(values[i]);
    branch->addOutput()->setType(unshapedType(values[i]->type()));
  }
  return branch->outputs().vec();
}

Value* emitIsNeeded(const Call& call, const Roles& roles, Widening widening) {
  const char* question =
      widening == Widening::OnTheCpu ? "is_low_on_cpu" : "is_low";
  std::vector<size_t> places = roles.operands;
  if (roles.dtype) {
    places.push_back(*roles.dtype);
  }
  Value* needed = nullptr;
  for (const size_t place : places) {
    Value* answer = emitHelper(question, call, {call.arguments[place].value});
    needed = needed == nullptr
        ? answer
        : Call{call.loc, call.graph, "aten::__or__", {{needed, ""}, {answer, ""}}}
              .emitStock();
  }
  return needed;
}

Call emitWidened(const Call& call, const Roles& roles, Value* needed) {
  std::vector<size_t> places = roles.tensors;
  if (roles.dtype) {
    places.push_back(*roles.dtype);
  }
  const std::vector<Value*> given =
      fmap(places, [&](size_t place) { return call.arguments[place].value; });
  const std::vector<Value*> wide = emitChangeIf(call, needed, given, [&] {
    return fmap(given, [&](Value* value) {
      return callHelper("in_float32", call, {value});
    });
  });
  Call widened = call;
  for (size_t i = 0; i < places.size(); ++i) {
    widened.arguments[places[i]].value = wide[i];
  }
  return widened;
}

Value* emitResultDtype(const Call& call, const Roles& roles) {
  Value* none = call.graph.insertConstant(IValue());
  Value* leader = none;
  for (const size_t place : roles.operands) {
    leader = callHelper(
        "leading_operand", call, {leader, call.arguments[place].value});
  }
  Value* dtype = roles.dtype ? call.arguments[*roles.dtype].value : none;
  return callHelper("dtype_to_round_to", call, {dtype, leader});
}

// Only the first `defined` results are rounded.
Value* emitBetweenCasts(
    const Call& call,
    const Roles& roles,
    Widening widening,
    const std::function<Value*(const Call&)>& emit,
    size_t defined = SIZE_MAX) {
  Value* needed = emitIsNeeded(call, roles, widening);
  const Call widened = emitWidened(call, roles, needed);
  Value* result = emit(widened);

  const bool is_tuple = result->type()->kind() == TupleType::Kind;
  std::vector<Value*> parts;
  if (!roles.gives_written) {
    parts = is_tuple ? createTupleUnpack(result).vec()
                     : std::vector<Value*>{result};
  }
  std::vector<Value*> wide = parts;
  wide.resize(std::min(defined, wide.size()));
  const std::vector<Value*> rounded = emitChangeIf(call, needed, wide, [&] {
    for (const size_t place : roles.written) {
      callHelper(
          "copy_back",
          call,
          {call.arguments[place].value, widened.arguments[place].value});
    }
    Value* dtype = wide.empty() ? nullptr : emitResultDtype(call, roles);
    return fmap(wide, [&](Value* part) {
      return callHelper("rounded", call, {part, dtype});
    });
  });
  if (roles.gives_written) {
    return call.arguments[roles.written.back()].value;
  }
  std::copy(rounded.begin(), rounded.end(), parts.begin());
  return is_tuple
      ? call.graph.insertNode(call.graph.createTuple(parts))->output()
      : parts[0];
}

// Unless attention is asked for its weights, they are an undefined tensor. The
// optimiser fails on an operator that takes one, even where that never runs.
Value* emitForEachNeedOfWeights(
    const Call& call,
    const Roles& roles,
    Widening widening,
    const std::function<Value*(const Call&)>& emit) {
  Graph& graph = call.graph;
  Value* asked = call.arguments[*roles.needs_weights].value;
  Node* branch = graph.insertNode(graph.create(prim::If, {asked}, 1))
                     ->setSourceRange(call.loc);
  for (const bool needs : {true, false}) {
    Block* arm = branch->addBlock();
    const WithInsertPoint inside(arm);
    Call known = call;
    known.arguments[*roles.needs_weights].value = graph.insertConstant(needs);
    Value* result =
        emitBetweenCasts(known, roles, widening, emit, needs ? 2 : 1);
    arm->registerOutput(result);
    branch->output()->setType(unshapedType(result->type()));
  }
  return branch->output();
}

} // namespace

Value* emitInFloat32(
    const Origin& origin,
    const Call& call,
    const std::function<Value*(const Call&)>& emit) {
  const Widening widening = wideningOf(origin, call);
  if (widening == Widening::Never) {
    return nullptr;
  }
  const std::vector<Binding> bindings = Binding::toNewest(call);
  if (bindings.empty() || !computesTensors(bindings[0].schema())) {
    return nullptr;
  }
  const Roles roles(bindings[0], call);
  if (roles.operands.empty() && !roles.dtype) {
    return nullptr;
  }
  return roles.needs_weights && isNative(call)
      ? emitForEachNeedOfWeights(call, roles, widening, emit)
      : emitBetweenCasts(call, roles, widening, emit);
}

} // namespace compat
} // namespace jit
} // namespace torch
