#include <torch/csrc/jit/compat/core/stock.h>

namespace torch {
namespace jit {
namespace compat {

StockFunctions stock;

} // namespace compat
} // namespace jit
} // namespace torch
