#include <torch/csrc/jit/compat/specialize/answers.h>

#include <unordered_set>

namespace torch {
namespace jit {
namespace compat {
namespace {

constexpr size_t kMostCombinations = 256;

// The dtypes that every runtime has.
constexpr DtypeSet kFamiliarDtypes = setOf(kBFloat16 + 1) - 1;

template <typename Answer>
void answerForEach(DtypeSet dtypes, Known& result, const Answer& answer) {
  if (dtypes == 0 || !isWithin(dtypes, kFamiliarDtypes)) {
    return;
  }
  result.choices.clear();
  for (int dtype = 0; dtype <= kBFloat16; ++dtype) {
    if ((dtypes & setOf(dtype)) != 0) {
      addChoice(result, answer(static_cast<at::ScalarType>(dtype)));
    }
  }
}

void askDtype(Symbol kind, Known& tensor, KnownValues& values, Known& result) {
  const auto for_each = [&](const auto& answer) {
    answerForEach(values.factsOf(tensor).dtypes, result, answer);
  };
  if (kind == prim::dtype) {
    for_each([](at::ScalarType each) { return static_cast<int64_t>(each); });
    result.subject = &tensor;
    result.question = kind;
  } else if (kind == Symbol::aten("element_size")) {
    // Our code hides numbers from the optimizer behind this question.
    result.is_hint = true;
    result.choices = {1, 2, 4, 8, 16};
    for_each([](at::ScalarType each) {
      return static_cast<int64_t>(c10::elementSize(each));
    });
    result.subject = &tensor;
    result.question = kind;
  } else if (kind == aten::is_floating_point) {
    for_each([](at::ScalarType each) { return c10::isFloatingType(each); });
  } else if (kind == Symbol::aten("is_complex")) {
    for_each([](at::ScalarType each) { return c10::isComplexType(each); });
  } else if (kind == Symbol::prim("is_quantized")) {
    for_each([](at::ScalarType each) { return c10::isQIntType(each); });
  }
}

// Two tensors of one dtype, as most operands are, are promoted to that.
void askResultType(
    at::ArrayRef<Known*> arguments,
    KnownValues& values,
    Known& result) {
  if (arguments[1]->type->kind() != TensorType::Kind) {
    return;
  }
  const DtypeSet dtypes = values.factsOf(*arguments[0]).dtypes |
      values.factsOf(*arguments[1]).dtypes;
  if ((dtypes & (dtypes - 1)) == 0) {
    answerForEach(dtypes, result, [](at::ScalarType each) {
      return static_cast<int64_t>(each);
    });
  }
}

void askDevice(Symbol kind, Known& asked, KnownValues& values, Known& result) {
  const bool asks_cuda = kind == prim::is_cuda;
  const bool asks_type = kind == Symbol::prim("type");
  if ((!asks_cuda && !asks_type && kind != prim::device) ||
      asked.facts.device == DeviceKind::Unknown) {
    return;
  }
  result.facts.device = values.factsOf(asked).device;
  const bool on_gpu = result.facts.device == DeviceKind::Gpu;
  if (asks_cuda || asks_type) {
    result.choices = {asks_cuda ? IValue(on_gpu) : on_gpu ? "cuda" : "cpu"};
  }
}

void askShape(
    Symbol kind,
    at::ArrayRef<Known*> arguments,
    bool is_in_fix,
    KnownValues& values,
    Known& result) {
  Known& tensor = *arguments[0];
  const auto sizes = [&] {
    return is_in_fix ? values.sizesOf(tensor) : c10::nullopt;
  };
  const bool is_hint = values.situation.purpose == Purpose::Archive;
  const auto decide = [&](IValue answer) {
    result.choices = {std::move(answer)};
    result.is_hint = is_hint;
  };
  if (kind == aten::dim) {
    const TensorFacts facts = values.rankOf(tensor);
    for (int rank = facts.least_rank; rank <= facts.most_rank; ++rank) {
      result.choices.emplace_back(rank);
    }
    result.subject = &tensor;
    result.question = kind;
  } else if (kind == aten::size && arguments.size() == 1) {
    const TensorFacts facts = values.rankOf(tensor);
    if (facts.least_rank == facts.most_rank) {
      result.items = std::vector<Known*>(facts.least_rank);
    }
    if (const auto all = sizes()) {
      result.is_hint = is_hint;
      result.items = fmap(*all, [&](int64_t size) {
        return values.constant(size, IntType::get());
      });
    }
  } else if (kind == aten::size && arguments[1]->isDecided()) {
    const IValue& dim = arguments[1]->choices[0];
    const auto all = dim.isInt() ? sizes() : c10::nullopt;
    const auto rank = static_cast<int64_t>(all ? all->size() : 0);
    if (all && -rank <= dim.toInt() && dim.toInt() < rank) {
      decide((*all)[(dim.toInt() + rank) % rank]);
    }
  } else if (kind == Symbol::aten("numel") && sizes()) {
    decide(tensor.actual->toTensor().numel());
  } else if (kind == Symbol::aten("is_contiguous") && arguments.size() == 1) {
    if (const auto answer =
            is_in_fix ? values.isContiguous(tensor) : c10::nullopt) {
      result.choices = {*answer};
    }
  }
}

// These only read their arguments, and cannot end the process as a division
// can.
bool isEvaluated(const Node& node) {
  static const auto& kinds = *new std::unordered_set<Symbol>{
      aten::eq,           aten::ne,     aten::lt,      aten::le,
      aten::gt,           aten::ge,     aten::add,     aten::sub,
      aten::mul,          aten::neg,    aten::Int,     aten::Bool,
      aten::__and__,      aten::__or__, aten::__not__, aten::__getitem__,
      aten::__contains__, aten::slice,  prim::max,     prim::min};
  const TypePtr& type = node.outputs()[0]->type();
  return kinds.count(node.kind()) > 0 &&
      (type->kind() == BoolType::Kind || type->kind() == IntType::Kind ||
       type->isSubtypeOf(ListType::ofInts()));
}

// The rank of a new tensor is the length of its sizes, whatever they are.
void answerLength(
    const Node& node,
    at::ArrayRef<Known*> arguments,
    KnownValues& values,
    Known& result) {
  Stack stack;
  for (Known* argument : arguments) {
    if (const std::vector<Known*>* items = values.itemsOf(*argument)) {
      stack.emplace_back(std::vector<int64_t>(items->size()));
    } else if (
        argument->isDecided() && !argument->is_hint &&
        !(node.kind() == aten::slice && stack.size() == 3 &&
          argument->choices[0].toInt() <= 0)) {
      stack.push_back(argument->choices[0]);
    } else {
      return;
    }
  }
  Operation operation = node.getOperation();
  runOperation(operation, stack);
  result.items = std::vector<Known*>(stack[0].toListRef().size());
}

// Runs the node for each combination of what its arguments may be.
void evaluate(
    const Node& node,
    at::ArrayRef<Known*> arguments,
    KnownValues& values,
    Known& result) {
  std::vector<std::vector<IValue>> choices;
  size_t combinations = 1;
  bool is_hint = false;
  for (Known* argument : arguments) {
    const auto list =
        argument->items ? values.constantOf(*argument) : c10::nullopt;
    choices.push_back(list ? std::vector<IValue>{*list} : argument->choices);
    combinations *= choices.back().size();
    is_hint |= argument->is_hint;
    if (combinations == 0 || combinations > kMostCombinations) {
      return;
    }
  }
  Operation operation = node.getOperation();
  Known found;
  // A test of `x.dim()` tells which ranks lead to which arm.
  const Known& first = *arguments[0];
  const bool tests_subject = first.subject != nullptr &&
      combinations == first.choices.size() &&
      result.type->kind() == BoolType::Kind;
  for (size_t each = 0; each < combinations; ++each) {
    Stack stack;
    size_t rest = each;
    for (const std::vector<IValue>& options : choices) {
      stack.push_back(options[rest % options.size()]);
      rest /= options.size();
    }
    try {
      runOperation(operation, stack);
    } catch (const std::exception&) {
      return; // The model is to raise this, if it gets there.
    }
    const IValue& given = first.choices.empty()
        ? stack[0]
        : first.choices[each % first.choices.size()];
    if (tests_subject) {
      std::vector<int64_t>& answers = result.answers_if[stack[0].toBool()];
      const std::vector<int64_t> more = given.isBool()
          ? first.answers_if[given.toBool()]
          : std::vector<int64_t>{given.toInt()};
      answers.insert(answers.end(), more.begin(), more.end());
    }
    addChoice(found, stack[0]);
  }
  if (tests_subject) {
    result.subject = first.subject;
    result.question = first.question;
  }
  result.is_hint = is_hint;
  if (!found.choices[0].isList()) {
    result.choices = std::move(found.choices);
  } else if (found.isDecided()) {
    result.items = fmap(found.choices[0].toListRef(), [&](const IValue& item) {
      return values.constant(item, IntType::get());
    });
  }
}

} // namespace

void answer(
    const Node& node,
    at::ArrayRef<Known*> arguments,
    bool is_in_fix,
    KnownValues& values,
    Known& result) {
  const Symbol kind = node.kind();
  // 1.6 has no is_grad_enabled, and our backport asks the result of a `neg`.
  const bool asks_grad_mode = kind == Symbol::aten("is_grad_enabled") ||
      (kind == prim::requires_grad &&
       node.inputs()[0]->node()->kind() == aten::neg);
  if (asks_grad_mode && values.situation.without_gradients &&
      !values.survey.enables_gradients) {
    result.choices = {false};
  }
  if (arguments.empty()) {
    return;
  }
  Known& first = *arguments[0];
  if (kind == aten::__is__ || kind == aten::__isnot__) {
    if (isNoneConstant(*arguments[1]) &&
        (isNoneConstant(first) || !first.may_be_none)) {
      result.choices = {isNoneConstant(first) == (kind == aten::__is__)};
    }
  } else if (
      first.type->isSubtypeOf(OptionalType::ofTensor()) && !first.isDecided()) {
    askDtype(kind, first, values, result);
    if (kind == Symbol::aten("result_type")) {
      askResultType(arguments, values, result);
    }
    askDevice(kind, first, values, result);
    askShape(kind, arguments, is_in_fix, values, result);
  } else if (first.type->kind() == DeviceObjType::Kind) {
    askDevice(kind, first, values, result);
  } else if (kind == aten::len && values.itemsOf(first) != nullptr) {
    result.choices = {static_cast<int64_t>(first.items->size())};
  } else if (isEvaluated(node)) {
    evaluate(node, arguments, values, result);
    if (!result.items && result.type->kind() == ListType::Kind &&
        (kind == aten::slice || kind == aten::add)) {
      answerLength(node, arguments, values, result);
    }
  }
}

TensorFacts narrowedBy(const Known& test, bool outcome) {
  TensorFacts facts = test.subject->facts;
  const std::vector<int64_t>& answers = test.answers_if[outcome];
  if (answers.empty()) {
    return facts;
  }
  if (test.question == aten::dim) {
    const auto range = std::minmax_element(answers.begin(), answers.end());
    facts.setRank(
        static_cast<int>(*range.first), static_cast<int>(*range.second));
    return facts;
  }
  if (test.question == prim::dtype) {
    facts.dtypes = 0;
    for (const int64_t dtype : answers) {
      facts.dtypes |= setOf(dtype);
    }
    return facts;
  }
  for (int dtype = 0; dtype <= kBFloat16; ++dtype) {
    const auto size = c10::elementSize(static_cast<at::ScalarType>(dtype));
    if (std::count(answers.begin(), answers.end(), size) == 0) {
      facts.dtypes &= ~setOf(dtype);
    }
  }
  return facts;
}

} // namespace compat
} // namespace jit
} // namespace torch
