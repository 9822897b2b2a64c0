#include <torch/csrc/jit/compat/pt2/training_mode.h>

#include <torch/csrc/jit/compat/support/text.h>

#include <set>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {
namespace {

// Whether the argument is there, and neither None, False nor 0.
bool isGiven(const Node& node, const char* name) {
  const Argument* given = inputNamed(node, name);
  return given &&
      (!given->name.empty() || given->integer != 0 || given->real != 0);
}

void findSigns(const Graph& graph, std::set<std::string>& signs) {
  for (const Node& node : graph.nodes) {
    for (const Node::Input& input : node.inputs) {
      if (input.value.graph) {
        findSigns(*input.value.graph, signs);
      }
    }
    const bool trains = isGiven(node, "train") || isGiven(node, "training") ||
        isGiven(node, "use_input_stats") ||
        contains(node.target, "batch_norm_with_update");
    if (isGiven(node, "dropout_p") ||
        (trains && (isGiven(node, "p") || isGiven(node, "dropout")))) {
      signs.insert("dropout is on");
    } else if (trains && isGiven(node, "running_mean")) {
      signs.insert("each call updates running statistics");
    } else if (trains && contains(node.target, "rrelu")) {
      signs.insert("rrelu is random");
    }
  }
}

} // namespace

std::string describeTrainingMode(const Graph& graph) {
  std::set<std::string> signs;
  findSigns(graph, signs);
  return signs.empty()
      ? ""
      : "exported in training mode (" + join({signs.begin(), signs.end()}) +
          "): for inference, export it again after eval()";
}

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
