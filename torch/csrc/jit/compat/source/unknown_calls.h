#pragma once

// Ends a block at a call of an operator that nothing supplies. The call always
// raises, and the code after it could not be compiled without its result's
// type, which we can only guess.
//
//   if parallel:                     if parallel:
//     y = ops.mpi.gather(x)            _ = ops.mpi.gather(x)
//     z = y[0]                         raise AssertionError("unreachable")
//   else:                            else:
//     z = x                            z = x

#include <torch/csrc/jit/compat/source/editor.h>

#include <functional>
#include <map>
#include <unordered_map>

namespace torch {
namespace jit {
namespace compat {

// "aten::add" for "torch.add", and "a::b" for "ops.a.b". Otherwise empty.
std::string operatorOf(const std::string& callee);

struct UnknownOperators {
  std::function<bool(const std::string& op)> contains;
  // If not, the code is left whole, and has to make do with the guesses.
  bool end_blocks = true;
};

class UnknownCallRewriter {
 public:
  UnknownCallRewriter(Editor& statement, const UnknownOperators& unknown)
      : statement_(statement), unknown_(unknown) {}

  // Removes the current statement if it is never reached, and tells whether.
  bool removeUnreached();

  // For each statement that is reached, after its other edits.
  void rewrite();

  // By operator: an annotation, as far as the use of its result tells.
  std::map<std::string, std::string> result_types;

 private:
  // A statement that ends in a colon, and whose body has begun.
  struct Header {
    enum class Kind { If, ElseAfterEnd, With, Other };

    Kind kind;
    size_t indent;
    bool has_ended = false; // Its body always raises.
  };

  bool isUnknownCall(size_t token);
  void endBlock();
  void closeBlocks();

  Editor& statement_;
  const UnknownOperators& unknown_;
  std::unordered_map<std::string, bool> verdicts_; // By callee.
  std::string returned_;
  std::vector<Header> headers_;
  bool follows_ended_if_ = false;
};

} // namespace compat
} // namespace jit
} // namespace torch
