#pragma once

#include <torch/csrc/jit/compat/pt2/schemas.h>
#include <torch/csrc/jit/compat/pt2/strides.h>

#include <map>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {

// What the graphs of one program share while they are written.
struct Translation {
  Script script;
  Strides strides{script};
  std::map<std::string, std::vector<Schema>> schemas;

  // The device that the model was exported on, and the variable that holds the
  // one that it is on now.
  std::string exported_device = "cpu";
  std::string device;

  // Whether an autocast region around the node is on, and for each type of
  // device whether the innermost one lowers the precision.
  bool in_autocast = false;
  std::map<std::string, bool> autocast_lowers;

  bool has_low_precision = false;
};

// The values of one graph, by their names in it.
class Scope {
 public:
  Scope(Translation& translation, const Graph& graph)
      : translation(translation), script(translation.script), graph(graph) {}

  // For anything but a list, a graph or a complex number.
  Value valueOf(const Argument& argument) const;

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
};

// The outputs of a node, with the items of lists in their place.
std::vector<const Argument*> flatOutputs(const Node& node);

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
