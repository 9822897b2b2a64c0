// Lists what of CUDA is in this process. It needs no GPU. The program does not
// link the CUDA libraries itself: only libtorch.so brings them in.

#include <ATen/core/dispatch/Dispatcher.h>

#include <link.h>

#include <cstring>
#include <iostream>
#include <sstream>

int main() {
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void*) {
        if (const char* slash = std::strrchr(library->dlpi_name, '/')) {
          std::cout << "library " << slash + 1 << '\n';
        }
        return 0;
      },
      nullptr);

  for (const char* name :
       {"aten::mm", "aten::cudnn_batch_norm", "aten::_softmax"}) {
    std::istringstream state(
        c10::Dispatcher::singleton().findSchemaOrThrow(name, "").dumpState());
    for (std::string line; std::getline(state, line);) {
      if (line.compare(0, 5, "CUDA:") == 0) {
        std::cout << "CUDA kernel for " << name << '\n';
      }
    }
  }
}
