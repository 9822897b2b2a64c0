#pragma once

// An operator call, and how it fits a schema. Unlike the runtime's matcher,
// this one leaves the graph alone, throws nothing and makes no implicit
// conversion: exported code spells those out.

#include <torch/csrc/jit/compat/core/load_context.h>

#include <string>
#include <vector>

namespace torch {
namespace jit {
namespace compat {

struct Call {
  struct Argument {
    Value* value;
    std::string keyword; // Empty for a positional one. Those come first.
  };

  LoadContext& context;
  const SourceRange& loc;
  Graph& graph;
  std::string op;
  std::vector<Argument> arguments;

  Call as(std::string other_op) const {
    return {context, loc, graph, std::move(other_op), arguments};
  }
  // Another call at the same place.
  Call as(std::string other_op, std::vector<Argument> others) const {
    return {context, loc, graph, std::move(other_op), std::move(others)};
  }

  // Its arguments, as the runtime's compiler takes them.
  void split(
      std::vector<NamedValue>& positional,
      std::vector<NamedValue>& keywords) const;

  // Hands the call to the runtime's own emitBuiltinCall.
  Value* emitStock() const;
};

// Holds places in the call, not values, and so fits any call of the same types.
class Binding {
 public:
  enum class AtDefault { Yes, No, KnownAtRunTime };

  static c10::optional<Binding> of(
      const FunctionSchema& schema,
      const Call& call);

  // To each overload of the exporters' that takes the call.
  static std::vector<Binding> toNewest(const Call& call);

  const FunctionSchema& schema() const {
    return *schema_;
  }

  // These take the index of an argument in the schema.
  TypePtr type(size_t index, const Call& call) const;
  Value* emit(size_t index, const Call& call) const;
  std::vector<Value*> emitAll(const Call& call) const;

  bool isOmitted(size_t index) const {
    return places_[index] == kOmitted;
  }

  // Where in the call an argument is that is not omitted.
  size_t placeOf(size_t index) const {
    return places_[index];
  }

  // None counts as the default of an optional argument that has no other.
  IValue defaultValue(size_t index) const;
  AtDefault atDefault(size_t index, const Call& call) const;

  // A tuple, unless there is exactly one result. Null if it cannot be told.
  TypePtr resultType() const;

 private:
  static constexpr int kOmitted = -1;

  explicit Binding(const FunctionSchema& schema) : schema_(&schema) {}

  const FunctionSchema* schema_;
  std::vector<int> places_;
  c10::TypeEnv variables_;
};

bool fits(
    const TypePtr& actual,
    const Argument& formal,
    c10::TypeEnv& variables);

// Also of a list that is written out in the call.
c10::optional<IValue> constantArgument(Value* value);

// "aten::mul_" gives "aten::mul", and "aten::__iand__" gives "aten::__and__".
// Empty for an operator that does not work in place.
std::string withoutInPlace(const std::string& op);

// Such as "relu" for both aten::relu and aten::relu_. Empty outside of aten.
std::string baseNameOf(const std::string& op);
std::string baseNameOf(const Node& node);

// As opposed to one of another library, such as torchvision.
bool isPyTorchOperator(const std::string& op);

// A tensor, an optional one, or a list of them.
bool isTensors(const TypePtr& type);

// Whether an overload of the runtime's takes the call as it is.
bool isNative(const Call& call);

} // namespace compat
} // namespace jit
} // namespace torch
