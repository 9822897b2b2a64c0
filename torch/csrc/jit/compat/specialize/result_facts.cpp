#include <torch/csrc/jit/compat/specialize/result_facts.h>

#include <torch/csrc/jit/compat/source/traits.h>
#include <torch/csrc/jit/compat/specialize/side_effects.h>
#include <torch/csrc/jit/compat/support/text.h>
#include <torch/csrc/jit/compat/tables/operator_facts.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

constexpr DtypeSet kComplexDtypes = setOf(8) | setOf(9) | setOf(10);
constexpr DtypeSet kQuantizedDtypes =
    setOf(12) | setOf(13) | setOf(14) | setOf(16) | setOf(17);

bool isFloating(const TensorFacts& facts) {
  return facts.dtypes != 0 && isWithin(facts.dtypes, kFloatingDtypes);
}

class ResultRules {
 public:
  ResultRules(
      const Node& node,
      size_t result,
      at::ArrayRef<Known*> arguments,
      KnownValues& values)
      : node_(node),
        op_(node.kind().toQualString()),
        is_first_result_(result == 0),
        arguments_(arguments),
        values_(values) {
    for (Known* argument : arguments) {
      if (mayHoldTensors(argument->type) && !argument->isDecided()) {
        operands_.push_back(argument);
      }
    }
  }

  TensorFacts facts() {
    TensorFacts facts = rank();
    facts.dtypes = dtypes();
    if (!values_.situation.keeps_precision || values_.survey.has_opaque_calls) {
      facts.dtypes |= facts.dtypes & kFloatingDtypes ? kFloatingDtypes : 0;
    }
    facts.device = device();
    return facts;
  }

 private:
  bool has(Fact fact) const {
    return is_first_result_ && hasFact(op_, fact) &&
        (fact == Fact::TakesSizes || !operands_.empty());
  }

  // Null if the operator has no such argument, or it is None.
  Known* named(const char* name) const {
    const auto index = node_.schema().argumentIndexWithName(name);
    Known* argument = index ? arguments_[*index] : nullptr;
    return argument != nullptr && isNoneConstant(*argument) ? nullptr
                                                            : argument;
  }

  // `x.to(other)` and its like go by their second tensor.
  Known& leader() const {
    return *(node_.kind() == aten::to ? operands_.back() : operands_[0]);
  }

  static DtypeSet dtypesNamedBy(const Known& argument) {
    DtypeSet dtypes = argument.choices.empty() ? kAnyDtype : 0;
    for (const IValue& choice : argument.choices) {
      dtypes |= choice.isInt() && findDtype(choice.toInt()) != nullptr
          ? setOf(choice.toInt())
          : kAnyDtype;
    }
    return dtypes;
  }

  bool mayGetComplexNumber() const {
    return std::any_of(arguments_.begin(), arguments_.end(), [](Known* each) {
      const auto parts = each->type->containedTypes();
      const TypePtr type = parts.size() == 1 ? parts[0] : each->type;
      return type->isSubtypeOf(NumberType::get()) &&
          type->kind() != IntType::Kind && type->kind() != FloatType::Kind &&
          (each->facts.dtypes & kComplexDtypes) != 0;
    });
  }

  // Zero if no operand is sure to be floating, or one may be complex.
  DtypeSet promotedDtypes() {
    const std::vector<TensorFacts> all =
        fmap(operands_, [&](Known* each) { return values_.factsOf(*each); });
    const bool has_dimensions =
        std::any_of(all.begin(), all.end(), [](const TensorFacts& each) {
          return isFloating(each) && each.least_rank > 0;
        });
    DtypeSet dtypes = 0;
    for (const TensorFacts& each : all) {
      if (!isWithin(each.dtypes, kOrdinaryDtypes | kLowDtypes)) {
        return 0;
      }
      const bool yields = has_dimensions && each.most_rank == 0;
      dtypes |= yields ? 0 : each.dtypes & kFloatingDtypes;
    }
    dtypes |= isWithin(kLowDtypes, dtypes) ? setOf(kFloat32) : 0;
    return std::any_of(all.begin(), all.end(), isFloating) ? dtypes : 0;
  }

  bool takesOnlyInt64() {
    DtypeSet dtypes = 0;
    for (Known* argument : arguments_) {
      const TypeKind kind = argument->type->kind();
      if (kind == FloatType::Kind ||
          (kind == OptionalType::Kind && !isNoneConstant(*argument))) {
        return false;
      }
      if (kind == NumberType::Kind || mayHoldTensors(argument->type)) {
        dtypes |= argument->isDecided() && !isNoneConstant(*argument)
            ? kAnyDtype
            : values_.factsOf(*argument).dtypes;
      }
    }
    return isWithin(dtypes, setOf(kInt64)) && !mayGetComplexNumber();
  }

  DtypeSet dtypes() {
    const Known* stated = named("dtype");
    if (stated != nullptr && !stated->may_be_none &&
        (has(Fact::KeepsDtype) || has(Fact::KeepsFloat) ||
         has(Fact::TakesSizes) || node_.kind() == aten::arange)) {
      return dtypesNamedBy(*stated);
    }
    if (has(Fact::GivesBool) ||
        (isOneOf(op_, {"aten::__and__", "aten::__or__"}) &&
         operands_.size() == 2 &&
         (values_.factsOf(*operands_[0]).dtypes |
          values_.factsOf(*operands_[1]).dtypes) == setOf(kBool))) {
      return setOf(kBool);
    }
    if (stated != nullptr || named("out_dtype") != nullptr) {
      return anyOrdinaryDtype();
    }
    if (has(Fact::KeepsDtype) ||
        (has(Fact::KeepsFloat) && isFloating(values_.factsOf(leader())))) {
      return values_.factsOf(leader()).dtypes;
    }
    if (has(Fact::Multiplies)) {
      for (Known* operand : operands_) {
        if (!operand->may_be_none && isFloating(values_.factsOf(*operand))) {
          return values_.factsOf(*operand).dtypes;
        }
      }
    }
    const Symbol kind = node_.kind();
    const bool keeps_integers = kind == aten::arange ||
        (kind == prim::NumToTensor &&
         arguments_[0]->type->kind() == IntType::Kind) ||
        (has(Fact::Promotes) && kind != aten::div &&
         op_ != "aten::true_divide");
    if (keeps_integers && takesOnlyInt64()) {
      return setOf(kInt64);
    }
    const DtypeSet promoted =
        has(Fact::Promotes) && !mayGetComplexNumber() ? promotedDtypes() : 0;
    return promoted != 0 ? promoted : anyOrdinaryDtype();
  }

  // An operator gives another dtype only if an argument has or names one, or if
  // the operator's own name says so.
  DtypeSet anyOrdinaryDtype() {
    const std::string space = node_.kind().ns().toUnqualString();
    if (!isOneOf(space, {"aten", "prim", "quantized", "torchvision"}) ||
        startsWith(op_, "aten::_cast_")) {
      return kAnyDtype;
    }
    DtypeSet dtypes = kOrdinaryDtypes;
    for (Known* operand : operands_) {
      // The packed weights of quantized operators are objects.
      const bool is_packed = operand->type->kind() == ClassType::Kind;
      dtypes |= is_packed ? kQuantizedDtypes : values_.factsOf(*operand).dtypes;
    }
    for (const Argument& formal : node_.schema().arguments()) {
      const Known* argument = endsWith(formal.name(), "dtype")
          ? named(formal.name().c_str())
          : nullptr;
      dtypes |= argument != nullptr ? dtypesNamedBy(*argument) : 0;
    }
    CodeTraits traits;
    traits.addCall(op_);
    if (traits.makes_complex || contains(op_, "eig") || mayGetComplexNumber() ||
        (dtypes & kComplexDtypes) != 0) {
      const bool in_half = (dtypes & (kLowDtypes | setOf(8))) != 0;
      dtypes |= in_half ? kComplexDtypes | kLowDtypes : setOf(9) | setOf(10);
    }
    return contains(op_, "quantize") ? dtypes | kQuantizedDtypes : dtypes;
  }

  DeviceKind device() {
    if (node_.kind() == prim::NumToTensor) {
      return DeviceKind::Cpu;
    }
    if (Known* stated = named("device")) {
      return stated->may_be_none ? DeviceKind::Unknown : stated->facts.device;
    }
    if (has(Fact::KeepsDtype) || has(Fact::KeepsFloat)) {
      return values_.factsOf(leader()).device;
    }
    // A tensor without dimensions may stay on the CPU beside one on a GPU.
    const bool follows_gpu =
        has(Fact::Promotes) || has(Fact::Multiplies) || has(Fact::GivesBool);
    const bool is_call = values_.situation.purpose == Purpose::Call;
    bool all_on_cpu = !operands_.empty() && op_ != "aten::cuda";
    for (Known* operand : operands_) {
      const bool is_known = operand->facts.device != DeviceKind::Unknown;
      const DeviceKind device = is_call || is_known || operand->items
          ? values_.factsOf(*operand).device
          : DeviceKind::Unknown;
      if (device != DeviceKind::Unknown && !operand->may_be_none &&
          (has(Fact::Multiplies) ||
           (follows_gpu && device == DeviceKind::Gpu))) {
        return device;
      }
      all_on_cpu &= device == DeviceKind::Cpu;
    }
    return all_on_cpu ? DeviceKind::Cpu : DeviceKind::Unknown;
  }

  TensorFacts rank() {
    TensorFacts result;
    const Symbol kind = node_.kind();
    const auto like = [&](Known& operand, int fewer, int more) {
      const TensorFacts given = values_.rankOf(operand);
      result.setRank(given.least_rank - fewer, given.most_rank + more);
    };
    const Known* keepdim = named("keepdim");
    Known* sizes = named(kind == aten::reshape ? "shape" : "size");
    if (has(Fact::KeepsRank) || kind == aten::cat ||
        (has(Fact::Reduces) && keepdim != nullptr && keepdim->isDecided() &&
         keepdim->choices[0].toBool())) {
      like(*operands_[0], 0, 0);
    } else if (has(Fact::TakesSizes) && sizes != nullptr) {
      if (const auto* items = values_.itemsOf(*sizes)) {
        const auto count = static_cast<int>(items->size());
        result.setRank(count, count);
      }
    } else if (has(Fact::Convolves)) {
      like(*operands_[1], 1, 0);
      if (values_.rankOf(*operands_[0]).least_rank >= result.most_rank) {
        result.least_rank = result.most_rank;
      }
    } else if (has(Fact::Broadcasts)) {
      result.setRank(0, 0);
      for (Known* operand : operands_) {
        const TensorFacts given = values_.rankOf(*operand);
        result.setRank(
            std::max(
                result.least_rank, operand->may_be_none ? 0 : given.least_rank),
            std::max(result.most_rank, given.most_rank));
      }
    } else if (kind == aten::unsqueeze || kind == aten::stack) {
      like(*operands_[0], -1, 1);
    } else if (kind == aten::select && !operands_.empty()) {
      like(*operands_[0], 1, -1);
    } else if (kind == prim::NumToTensor) {
      result.setRank(0, 0);
    }
    return result;
  }

  const Node& node_;
  const std::string op_;
  const bool is_first_result_;
  const at::ArrayRef<Known*> arguments_;
  std::vector<Known*> operands_;
  KnownValues& values_;
};

// For the tensors of one result of a node that has a schema.
TensorFacts factsOfResult(
    const Node& node,
    size_t result,
    at::ArrayRef<Known*> arguments,
    KnownValues& values) {
  const FunctionSchema& schema = node.schema();
  const auto& alias = schema.returns()[result].alias_info();
  for (size_t i = 0; alias && alias->isWrite() && i < arguments.size(); ++i) {
    if (schema.arguments()[i].alias_info() &&
        *schema.arguments()[i].alias_info() == *alias) {
      return values.factsOf(*arguments[i]);
    }
  }
  return ResultRules(node, result, arguments, values).facts();
}

} // namespace

Known* resultOf(
    const Node& node,
    const Knowns& inputs,
    Value* output,
    KnownValues& values) {
  if (!mayHoldTensors(output->type())) {
    const bool is_item = output->type()->kind() == NumberType::Kind &&
        inputs.size() == 1 && isTensorValue(node.inputs()[0]);
    return values.computed(
        output, is_item ? values.factsOf(*inputs[0]) : TensorFacts());
  }
  if (onlyReadsTensor(node)) {
    Known* known = values.computed(output, values.factsOf(*inputs[0]));
    if (inputs[0]->type->kind() != ListType::Kind) {
      known->actual = inputs[0]->actual;
      known->premise = inputs[0]->premise;
      known->has_fixed_shape = inputs[0]->has_fixed_shape;
    }
    return known;
  }
  const FunctionSchema* schema = node.maybeSchema();
  const size_t index = output->offset();
  const bool is_computed = schema != nullptr && !schema->is_vararg() &&
      index < schema->returns().size() &&
      (schema->returns()[index].type()->isSubtypeOf(OptionalType::ofTensor()) ||
       schema->returns()[index].type()->isSubtypeOf(ListType::ofTensors()));
  if (is_computed) {
    return values.computed(output, factsOfResult(node, index, inputs, values));
  }
  // Another library's operator, or `autograd.grad`, may fill a container.
  if (schema != nullptr && index < schema->returns().size() &&
      !schema->returns()[index].type()->hasFreeVariables() &&
      output->type()->kind() != ClassType::Kind) {
    for (Known* input : inputs) {
      values.escape(*input);
    }
    if (!node.kind().is_aten() && !node.kind().is_prim()) {
      values.escape(*values.computed(output, {}));
    }
  }
  return values.contained(output);
}

} // namespace compat
} // namespace jit
} // namespace torch
