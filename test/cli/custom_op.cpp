// A user's operator library, for --load-library.

#include <ATen/core/Tensor.h>
#include <torch/library.h>

namespace {

at::Tensor twice(const at::Tensor& x) {
  return x.add(x);
}

} // namespace

TORCH_LIBRARY(demo, library) {
  library.def("twice(Tensor x) -> Tensor", &twice);
}
