#include <torch/csrc/jit/compat/specialize/known_values.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

bool isTensorOrNone(const TypePtr& type) {
  return type->isSubtypeOf(OptionalType::ofTensor());
}

bool isList(const Known& known) {
  return known.type->kind() == ListType::Kind;
}

// Those that a saved archive can look into when it checks its premises.
bool isPlainContainer(const TypePtr& type) {
  const TypeKind kind = type->kind();
  const auto parts = type->containedTypes();
  const bool is_container = kind == ListType::Kind || kind == TupleType::Kind ||
      kind == DictType::Kind || kind == OptionalType::Kind;
  return is_container
      ? std::all_of(parts.begin(), parts.end(), isPlainContainer)
      : kind == TensorType::Kind || kind == IntType::Kind ||
          kind == FloatType::Kind || kind == BoolType::Kind ||
          kind == StringType::Kind || kind == NoneType::Kind;
}

} // namespace

void addChoice(Known& known, IValue choice) {
  const auto is_same = [&](const IValue& other) {
    return choice.isInt() ? other.isInt() && other.toInt() == choice.toInt()
                          : choice.isBool() && other.isBool() &&
            other.toBool() == choice.toBool();
  };
  if (std::none_of(known.choices.begin(), known.choices.end(), is_same)) {
    known.choices.push_back(std::move(choice));
  }
}

Known* KnownValues::make(TypePtr type) {
  all_.emplace_back();
  Known& known = all_.back();
  known.may_be_none = NoneType::get()->isSubtypeOf(type);
  known.type = std::move(type);
  known.block = block;
  known.loops = loops;
  return &known;
}

Known* KnownValues::constant(const IValue& value, TypePtr type) {
  Known* known = make(std::move(type));
  known->choices = {value};
  known->may_be_none = value.isNone();
  known->facts.dtypes = 0;
  if (value.isDevice() && situation.purpose == Purpose::Call) {
    known->facts.device = value.toDevice().is_cpu()
        ? DeviceKind::Cpu
        : (value.toDevice().is_cuda() ? DeviceKind::Gpu : DeviceKind::Unknown);
  }
  return known;
}

Known* KnownValues::unreachable() {
  Known* known = make(NoneType::get());
  known->is_unreachable = true;
  return known;
}

Known* KnownValues::container(TypePtr type, std::vector<Known*> items) {
  Known* known = make(std::move(type));
  known->items = std::move(items);
  return known;
}

Known* KnownValues::computed(Value* value, const TensorFacts& facts) {
  Known* known = make(value->type());
  known->value = value;
  known->facts = facts;
  if (known->type->kind() == BoolType::Kind) {
    known->choices = {false, true};
  } else if (known->type->kind() == NoneType::Kind) {
    known->choices = {IValue()};
    known->facts.dtypes = 0;
  }
  return known;
}

Known* KnownValues::contained(Value* value) {
  const bool has_tensors = mayHoldTensors(value->type());
  has_read_contained_ |= has_tensors;
  return computed(value, {has_tensors ? survey.contained : kAnyDtype});
}

Known* KnownValues::joined(
    const Known& first,
    const Known& second,
    Value* output) {
  if (first.is_unreachable && second.is_unreachable) {
    return unreachable();
  }
  const Known& a = first.is_unreachable ? second : first;
  const Known& b = second.is_unreachable ? first : second;
  if (!output->type()->isSubtypeOf(OptionalType::ofTensor()) &&
      mayHoldTensors(output->type())) {
    return contained(output);
  }
  Known* known = computed(output, a.facts.orElse(b.facts));
  known->may_be_none = a.may_be_none || b.may_be_none;
  const TypeKind kind = output->type()->kind();
  if ((kind == BoolType::Kind || kind == IntType::Kind) && !a.choices.empty() &&
      !b.choices.empty()) {
    known->choices = a.choices;
    known->is_hint = a.is_hint || b.is_hint;
    for (const IValue& choice : b.choices) {
      addChoice(*known, choice);
    }
  }
  return known;
}

Known* KnownValues::tensorConstant(Value* value, const IValue& constant) {
  if (!constant.isTensor()) {
    addContained(dtypesIn(constant));
    return contained(value);
  }
  Known* known = computed(value, factsOfTensor(constant.toTensor()));
  if (situation.purpose != Purpose::Call) {
    known->facts.device = DeviceKind::Unknown; // A load may move it.
  }
  known->actual = constant;
  known->has_fixed_shape = true;
  return known;
}

// `actual` is null for an argument that is not given.
TensorFacts KnownValues::assumedFacts(const IValue* actual) const {
  if (actual == nullptr) {
    return {situation.other_arguments};
  }
  if (!actual->isTensor()) {
    return {actual->isNone() ? kOrdinaryDtypes : kAnyDtype};
  }
  TensorFacts facts = factsOfTensor(actual->toTensor());
  if (situation.purpose != Purpose::Call) {
    facts.device = situation.device;
  }
  if (situation.purpose == Purpose::Archive &&
      isWithin(facts.dtypes, kWideDtypes)) {
    facts.dtypes = kWideDtypes;
    facts.device = DeviceKind::Unknown;
  }
  return facts;
}

Known* KnownValues::given(
    Value* value,
    const IValue* actual,
    size_t owner,
    size_t slot) {
  const TypePtr& type = value->type();
  const bool is_call = situation.purpose == Purpose::Call;
  if (survey.has_opaque_calls && owner != Premise::kArgument) {
    return computed(value, {});
  }
  premises.emplace_back(owner, slot);
  Premise& premise = premises.back();
  Known* known = computed(value, assumedFacts(actual));
  known->premise = premises.size() - 1;
  if (known->may_be_none && !is_call) {
    known->facts.device = DeviceKind::Unknown;
  }
  if (actual != nullptr) {
    known->actual = *actual;
  }
  if (actual != nullptr && is_call) {
    if (actual->isBool() && type->kind() == BoolType::Kind) {
      premise.flag = actual->toBool();
      known->choices = {*actual};
    }
    // To `is None`, an undefined tensor is None.
    if (known->may_be_none && type->kind() == OptionalType::Kind &&
        !(actual->isTensor() && !actual->toTensor().defined())) {
      premise.is_none = known->may_be_none = actual->isNone();
      if (actual->isNone()) {
        return constant(IValue(), type);
      }
    }
  }
  const bool is_followed = type->kind() == ClassType::Kind && actual != nullptr;
  if (!isTensorOrNone(type) && !is_followed) {
    escape(*known);
    known->actual = c10::nullopt;
  }
  return known;
}

Known* KnownValues::argument(Value* value) {
  const size_t slot = value->offset();
  const auto& arguments = situation.arguments;
  return given(
      value,
      slot < arguments.size() ? &arguments[slot] : nullptr,
      Premise::kArgument,
      slot);
}

Known* KnownValues::attribute(
    Known& owner,
    Value* value,
    const std::string& name) {
  const auto type = owner.type->cast<ClassType>();
  if (!type || !owner.actual || !owner.premise) {
    return contained(value);
  }
  const size_t slot = type->getAttributeSlot(name);
  const IValue& actual = owner.actual->toObjectRef().getSlot(slot);
  const Survey::Attribute attribute(type.get(), name);
  if (survey.assigned.count(attribute) > 0) {
    premises.emplace_back(*owner.premise, slot);
    premises.back().is_assigned = true;
    Known* known = computed(value, {kOrdinaryDtypes | dtypesIn(actual)});
    known->premise = premises.size() - 1;
    known->actual = actual;
    escape(*known);
    return contained(value);
  }
  attributes_read_.insert(attribute);
  Known* known = given(value, &actual, *owner.premise, slot);
  // A model that was saved for training is often put into eval mode, but seldom
  // the other way round.
  if (situation.purpose == Purpose::Archive && known->premise &&
      name == "training" && actual.isBool() && !actual.toBool()) {
    premises[*known->premise].flag = false;
    known->choices = {false};
  }
  known->has_fixed_shape = situation.purpose == Purpose::Call ||
      (type->is_module() && type->is_parameter(slot));
  if (!known->has_fixed_shape) {
    known->facts.setRank(0, TensorFacts::kMostDimensions);
  }
  return known;
}

TensorFacts KnownValues::rankOf(Known& known) {
  if (survey.reshapes_in_place) {
    return {};
  }
  return situation.purpose == Purpose::Call || !known.premise ? factsOf(known)
                                                              : known.facts;
}

TensorFacts KnownValues::factsOf(Known& known) {
  if (const std::vector<Known*>* items = itemsOf(known)) {
    c10::optional<TensorFacts> joined;
    for (Known* item : *items) {
      if (item != nullptr && mayHoldTensors(item->type)) {
        joined = joined ? joined->orElse(factsOf(*item)) : factsOf(*item);
      }
    }
    return joined.value_or(TensorFacts{0});
  }
  if (known.premise && isTensorOrNone(known.type) &&
      !premises[*known.premise].tensor) {
    premises[*known.premise].tensor = known.facts;
  }
  TensorFacts facts = known.facts;
  if (survey.reshapes_in_place) {
    facts.setRank(0, TensorFacts::kMostDimensions);
  }
  return facts;
}

c10::optional<std::vector<int64_t>> KnownValues::sizesOf(Known& tensor) {
  if (!tensor.has_fixed_shape || survey.reshapes_in_place || !tensor.actual ||
      !tensor.actual->isTensor() || !isDense(tensor.actual->toTensor())) {
    return c10::nullopt;
  }
  std::vector<int64_t> sizes = tensor.actual->toTensor().sizes().vec();
  if (tensor.premise) {
    premises[*tensor.premise].sizes = sizes;
  }
  return sizes;
}

c10::optional<bool> KnownValues::isContiguous(Known& tensor) {
  if (!sizesOf(tensor)) {
    return c10::nullopt;
  }
  const bool is_contiguous = tensor.actual->toTensor().is_contiguous();
  if (tensor.premise) {
    premises[*tensor.premise].is_contiguous = is_contiguous;
  }
  return is_contiguous;
}

std::vector<Known*>* KnownValues::itemsOf(Known& known) {
  // A later statement of the loop may change it before this one runs again.
  if (isList(known) && known.loops < loops) {
    escape(known);
  }
  return known.items ? &*known.items : nullptr;
}

c10::optional<IValue> KnownValues::constantOf(Known& known) {
  if (known.isDecided()) {
    return known.choices[0];
  }
  const std::vector<Known*>* items = isList(known) ? itemsOf(known) : nullptr;
  if (items == nullptr) {
    return c10::nullopt;
  }
  c10::impl::GenericList list(known.type->containedTypes()[0]);
  for (Known* item : *items) {
    if (item == nullptr || !item->isDecided()) {
      return c10::nullopt;
    }
    list.push_back(item->choices[0]);
  }
  return IValue(list);
}

Value* KnownValues::insertConstant(
    const IValue& constant,
    const TypePtr& type) {
  const bool is_shared =
      constant.isInt() || constant.isBool() || type->kind() == NoneType::Kind;
  Value* fresh = nullptr;
  Value*& value = !is_shared
      ? fresh
      : constants_[{
            constant.type()->kind(),
            constant.isInt() ? constant.toInt()
                             : constant.isBool() && constant.toBool()}];
  if (value == nullptr) {
    const WithInsertPoint guard(graph_.param_node()->next());
    value = graph_.insertConstant(constant);
    if (constant.isNone()) {
      value->setType(type);
    }
  }
  return value;
}

// Where it was made, and so before the branch or loop that is being copied.
Value* KnownValues::insertContainer(Known& known) {
  const std::vector<Known*> items = *known.items;
  const auto types = known.type->containedTypes();
  Block* const inner = std::exchange(block, known.block);
  Node* const end = known.block->return_node();
  const WithInsertPoint guard(
      inner == known.block ? graph_.insertPoint() : end->prev());
  std::vector<Value*> values;
  for (size_t i = 0; i < items.size(); ++i) {
    values.push_back(valueOf(*items[i], types[isList(known) ? 0 : i]));
  }
  block = inner;
  const Symbol kind =
      isList(known) ? prim::ListConstruct : prim::TupleConstruct;
  return graph_.insertNode(graph_.create(kind, values))
      ->output()
      ->setType(known.type);
}

Value* KnownValues::valueOf(Known& known, const TypePtr& type) {
  if (known.is_unreachable) {
    return graph_.insertNode(graph_.createUninitialized(type))->output();
  }
  if (known.isDecided() && !known.is_hint) {
    return insertConstant(known.choices[0], known.type);
  }
  if (known.value == nullptr) {
    known.value = insertContainer(known);
  }
  return known.value;
}

void KnownValues::addContained(DtypeSet dtypes) {
  if (!isWithin(dtypes, survey.contained)) {
    survey.contained |= dtypes;
    must_start_again |= has_read_contained_;
  }
}

void KnownValues::escape(Known& known) {
  if (known.is_unreachable || known.isDecided()) {
    return;
  }
  if (isTensorOrNone(known.type)) {
    addContained(factsOf(known).dtypes);
    return;
  }
  if (known.items) {
    valueOf(known, known.type);
    for (Known* item : *known.items) {
      if (item != nullptr) {
        escape(*item);
      }
    }
    if (!isList(known)) {
      return;
    }
    known.items = c10::nullopt;
  } else if (!mayHoldTensors(known.type)) {
    return;
  } else if (known.premise) {
    premises[*known.premise].is_container = true;
    const bool is_checked = situation.purpose == Purpose::Call ||
        (situation.purpose == Purpose::Archive && isPlainContainer(known.type));
    addContained(
        !is_checked ? kAnyDtype
                    : (known.actual ? dtypesIn(*known.actual)
                                    : assumedFacts(nullptr).dtypes));
  } else {
    addContained(known.facts.dtypes);
  }
  has_read_contained_ |= mayHoldTensors(known.type);
  known.facts = {survey.contained};
}

void KnownValues::noteAssignment(const Survey::Attribute& attribute) {
  must_start_again |= survey.assigned.insert(attribute).second &&
      attributes_read_.count(attribute) > 0;
}

void KnownValues::note(bool& finding) {
  must_start_again |= !std::exchange(finding, true);
}

std::unordered_map<const Value*, TensorFacts> KnownValues::factsByValue()
    const {
  std::unordered_map<const Value*, TensorFacts> facts;
  for (const Known& known : all_) {
    if (known.value != nullptr && known.type->kind() == TensorType::Kind &&
        (!known.premise || premises[*known.premise].tensor)) {
      facts.emplace(known.value, known.facts);
    }
  }
  return facts;
}

} // namespace compat
} // namespace jit
} // namespace torch
