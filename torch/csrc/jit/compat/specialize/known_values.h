#pragma once

// What is known of each value while a graph is specialized, and where that
// value is in the new graph.

#include <torch/csrc/jit/compat/specialize/specialize.h>

#include <deque>
#include <map>
#include <set>

namespace torch {
namespace jit {
namespace compat {

struct Known {
  TypePtr type;
  // In the new graph. A constant, list or tuple has none until a node needs it.
  Value* value = nullptr;
  bool is_unreachable = false;
  bool may_be_none = false;

  // The numbers, bools or strings that it may be. Empty if that is not known.
  std::vector<IValue> choices;
  // Its choices may decide a branch, but it does not become a constant.
  bool is_hint = false;

  // Of a tensor or a device, of the tensors in a list without `items`, or of
  // the tensor that a number was taken from.
  TensorFacts facts;

  // Of a list or tuple. An item is null if only its place is known.
  c10::optional<std::vector<Known*>> items;
  Block* block = nullptr; // Where a list or tuple was made,
  int loops = 0; // and within how many loops.

  // What an argument, an attribute or a constant holds now.
  c10::optional<IValue> actual;
  c10::optional<size_t> premise;
  bool has_fixed_shape = false;

  // Of `x.dim()`, `x.dtype` and `x.element_size()`, and of a test of those: x
  // and the question, and the answers for which the test is false and true.
  Known* subject = nullptr;
  Symbol question;
  std::vector<int64_t> answers_if[2];

  bool isDecided() const {
    return choices.size() == 1;
  }
};

using Knowns = std::vector<Known*>;

inline bool isNoneConstant(const Known& known) {
  return known.isDecided() && known.choices[0].isNone();
}

// Unless it is among them already.
void addChoice(Known& known, IValue choice);

// What the function does anywhere, as far as that has been seen. It can undo
// what was known at an earlier place, and then specializing starts again.
struct Survey {
  using Attribute = std::pair<const c10::Type*, std::string>;

  DtypeSet contained = kOrdinaryDtypes; // In lists, loops and other objects.
  std::set<Attribute> assigned;
  bool reshapes_in_place = false;
  bool enables_gradients = false;
  bool has_opaque_calls = false;
};

class KnownValues {
 public:
  KnownValues(Graph& graph, const Situation& situation, Survey& survey)
      : situation(situation), survey(survey), graph_(graph) {}

  Known* constant(const IValue& value, TypePtr type);
  Known* unreachable();
  Known* container(TypePtr type, std::vector<Known*> items);
  // For a value of the new graph. Any tensors in it have `facts`.
  Known* computed(Value* value, const TensorFacts& facts);
  // The same for one that comes out of a container, or round a loop.
  Known* contained(Value* value);
  // For a result of a branch, from what each arm gives.
  Known* joined(const Known& first, const Known& second, Value* output);
  Known* tensorConstant(Value* value, const IValue& constant);
  Known* argument(Value* value);
  Known* attribute(Known& owner, Value* value, const std::string& name);

  // Each of these makes a premise of what it tells.
  TensorFacts factsOf(Known& known);
  TensorFacts rankOf(Known& known);
  c10::optional<std::vector<int64_t>> sizesOf(Known& tensor);
  c10::optional<bool> isContiguous(Known& tensor);

  // Null if the list may have been changed since it was made.
  std::vector<Known*>* itemsOf(Known& known);
  // Null unless it is a constant, or a list of them.
  c10::optional<IValue> constantOf(Known& known);

  // Puts it into the new graph if it is not there yet.
  Value* valueOf(Known& known, const TypePtr& type);

  // It goes where we lose track of it, so a list may be changed from here on.
  void escape(Known& known);

  void noteAssignment(const Survey::Attribute& attribute);
  // For a flag of the survey.
  void note(bool& finding);

  // The block that gets the new nodes, and the number of loops around it.
  Block* block = nullptr;
  int loops = 0;

  const Situation& situation;
  Survey& survey;
  std::vector<Premise> premises;
  bool must_start_again = false;

  std::unordered_map<const Value*, TensorFacts> factsByValue() const;

 private:
  Known* make(TypePtr type);
  Known* given(Value* value, const IValue* actual, size_t owner, size_t slot);
  TensorFacts assumedFacts(const IValue* actual) const;
  Value* insertConstant(const IValue& constant, const TypePtr& type);
  Value* insertContainer(Known& known);
  void addContained(DtypeSet dtypes);

  Graph& graph_;
  std::deque<Known> all_;
  std::map<std::pair<TypeKind, int64_t>, Value*> constants_;
  std::set<Survey::Attribute> attributes_read_;
  bool has_read_contained_ = false;
};

} // namespace compat
} // namespace jit
} // namespace torch
