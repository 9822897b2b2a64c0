#pragma once

// Follows devices through a module's code, for a call whose inputs are on a
// GPU.

#include <torch/csrc/jit/api/module.h>

#include <functional>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

namespace torch {
namespace jit {
namespace compat {

// Where a tensor may be, or what a device may be. For a container, the same of
// all that it holds.
using Places = unsigned;
constexpr Places kOnGpu = 1;
constexpr Places kOnCpu = 2;
constexpr Places kCpuScalar = 4; // Without dimensions, such as a traced size.
constexpr Places kAnywhere = kOnGpu | kOnCpu;

// What an operator asks of the device of one of its tensor arguments.
enum class DeviceRule {
  Any,
  Cpu,
  Shared, // The one that the other such arguments are on.
  SharedOrScalar, // That, unless it is on the CPU and has no dimensions.
  Index, // That, or the CPU.
  Target, // It is written to, and so the others have to be where it is.
};

// One for each input. Empty if the node only passes values on.
std::vector<DeviceRule> deviceRulesOf(const Node& node);

// The operators are taken to get their arguments where their rules want them.
class DeviceFlow {
 public:
  using Locate = std::function<Places(const at::Tensor&)>;

  DeviceFlow(const Module& module, Locate locate);

  Places of(const Value* value) const;

  // Whether the node calls a function that is not the module's: a backport.
  bool callsBackport(const Node& node) const;

 private:
  // A tuple also has a state for each item, since a traced module returns sizes
  // beside its results.
  struct State {
    Places places = 0;
    std::vector<State> items;
  };

  static bool merge(State& into, const State& from);
  State stateOf(const IValue& value);
  void add(const Value* value, const State& state);
  void pass(const Value* from, const Value* to);
  void passAll(at::ArrayRef<Value*> from, at::ArrayRef<Value*> to);
  void enter(Function& method);
  void call(Graph& graph, at::ArrayRef<Value*> arguments, Node& caller);
  void visit(Block* block);
  void visitAttribute(Node& node);
  void visitContainer(Node& node);
  void visitOperator(Node& node, const std::vector<DeviceRule>& rules);

  Locate locate_;
  std::set<const Function*> own_functions_;
  std::unordered_map<const Value*, State> states_;
  std::map<std::pair<const c10::Type*, std::string>, State> attributes_;
  std::set<const void*> seen_objects_;
  std::set<const Graph*> visited_; // In this round.
  size_t changes_ = 0;
};

} // namespace compat
} // namespace jit
} // namespace torch
