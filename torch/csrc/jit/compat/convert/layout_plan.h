#pragma once

// Which calls of a frozen graph can work in another memory layout.
//
// A tensor enters the layout before a convolution, stays in it through the
// calls that take it, and leaves it, as a contiguous copy, for any other use.

#include <torch/csrc/jit/compat/compat.h>
#include <torch/csrc/jit/compat/convert/folding.h>

#include <unordered_map>
#include <unordered_set>

namespace torch {
namespace jit {
namespace compat {

class LayoutPlan {
 public:
  LayoutPlan(const std::shared_ptr<Graph>& graph, Layout layout);

  bool has(const Node* node) const {
    return planned_.count(node) > 0;
  }

  // Whether that use needs an ordinary tensor in place of one in the layout.
  bool leaves(const Use& use) const;

  // How many copies the plan makes, on entering and on leaving.
  size_t copies() const;

  const Layout layout;
  // The calls that work in the layout, in the order of the code.
  std::vector<Node*> calls;
  std::unordered_map<const Node*, FrozenConvolution> convolutions;
  // Results that stay in the layout. Any other leaves it at once.
  std::unordered_set<const Value*> kept;
  // Values that cannot be NaN if the input of the convolution before is not.
  std::unordered_set<const Value*> finite;
  // Calls of `view` that may as well copy, since nothing writes to them.
  std::vector<Node*> unwritten_views;

 private:
  bool takesLayout(const Node& node) const;
  bool givesFinite(const Node& node) const;

  std::unordered_set<const Node*> planned_;
};

// Whether it has many groups of few channels, as a depthwise convolution has.
bool hasNarrowGroups(const FrozenConvolution& convolution);
// Whether it is a matrix product at each pixel that it reads.
bool isPointwise(const FrozenConvolution& convolution);

} // namespace compat
} // namespace jit
} // namespace torch
