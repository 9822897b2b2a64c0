#pragma once

#include <torch/csrc/jit/compat/pt2/expressions.h>
#include <torch/csrc/jit/compat/pt2/strides.h>
#include <torch/csrc/jit/compat/support/release.h>
#include <torch/csrc/jit/compat/tables/schemas.h>

#include <map>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {

enum class Autocast { Off, ToFloat32, ToLowPrecision };

// What the graphs of one program share while they are written.
struct Translation {
  Script script;
  Strides strides{script};
  std::map<std::string, std::vector<Schema>> schemas;
  Release exporter = kFutureRelease;

  // The device that the model was exported on, and the variable that holds the
  // one that it is on now.
  std::string exported_device = "cpu";
  std::string device;

  // A variable that holds a tensor of which the optimizer knows no value.
  std::string anchor;
  std::map<std::string, Term> symbols; // As in Inputs.

  // The regions around the node. Autocast goes by the type of device.
  bool has_autograd = true;
  std::map<std::string, Autocast> autocast;

  bool has_low_precision = false;
};

// The values of one graph, by their names in it.
class Scope {
 public:
  Scope(Translation& translation, const Graph& graph)
      : translation(translation), script(translation.script), graph(graph) {}

  // For anything but a list, a graph or a complex number.
  Value valueOf(const Argument& argument) const;

  // The same, but an integer may have an estimate. See arithmetic.h.
  Value operandOf(const Argument& argument) const;

  // Expressions for what the file names.
  std::string deviceOf(const std::string& exported) const;
  std::string codeOf(double number) const;

  // Whether a node or a result of the graph takes this output of a node.
  bool isUsed(const Argument& output);

  // The items of a list, or else the one value.
  std::vector<Value> valuesOf(const Argument& argument) const;

  // Does nothing for an output that has no name. A tensor without a storage is
  // taken to be one that the last line has made.
  void define(const Argument& output, Value value);

  Translation& translation;
  Script& script;
  const Graph& graph;

 private:
  std::unordered_map<std::string, Value> values_;
  std::unordered_set<std::string> used_; // Filled when it is first needed.
};

// The outputs of a node, with the items of lists in their place.
std::vector<const Argument*> flatOutputs(const Node& node);

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
