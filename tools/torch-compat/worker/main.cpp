// The only part of torch-compat that links LibTorch. The command starts it once
// for each load, and so outlives an abort in the runtime.

#include <tools/torch-compat/system/files.h>
#include <tools/torch-compat/system/process.h>
#include <tools/torch-compat/worker/serve.h>

#include <sys/resource.h>

#include <cstdio>
#include <iostream>

namespace torch_compat {
namespace {

int sendReply(const Reply& reply) {
  const std::string bytes = encode(reply);
  std::cout.flush();
  std::fflush(nullptr);
  return writeAll(kChannel, bytes.data(), bytes.size()) == 0 ? 0 : 1;
}

} // namespace
} // namespace torch_compat

int main() {
  // The stock runtime aborts on many archives, which is no reason to dump core.
  const rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);

  std::string bytes;
  torch_compat::Request request;
  if (torch_compat::readAll(torch_compat::kChannel, bytes) != 0 ||
      !torch_compat::decode(bytes, request)) {
    std::cerr << "This program is part of torch-compat, which starts it.\n";
    return torch_compat::kBadUsage;
  }
  torch_compat::serve(request, torch_compat::sendReply);
}
