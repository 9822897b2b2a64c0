// The only part of torch-compat that links LibTorch. The command starts it once
// for each load, and so outlives an abort in the runtime.

#include <tools/torch-compat/system/files.h>
#include <tools/torch-compat/system/process.h>
#include <tools/torch-compat/worker/model.h>

#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>

namespace torch_compat {
namespace {

[[noreturn]] void finish(const Reply& reply) {
  const std::string bytes = encode(reply);
  std::cout.flush();
  std::fflush(nullptr);
  // Without destructors: freeing a large model takes time and gains nothing.
  _exit(writeAll(kChannel, bytes.data(), bytes.size()) == 0 ? 0 : 1);
}

[[noreturn]] void serve(const Request& request) {
  Reply reply;
  reply.drop_in_active = compat::isActive();
  try {
    Model model(request, reply);
    if (request.task == Request::Task::Save) {
      saveModel(model, request, reply);
    } else if (request.task == Request::Task::Run) {
      runModel(model, request, reply);
    }
    finish(reply);
  } catch (const Failure& failure) {
    reply.error = failure.what();
    reply.exit_code = failure.code();
  } catch (const std::exception& error) {
    reply.error = messageOf(error);
    reply.exit_code = kFailed;
  }
  finish(reply);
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
  torch_compat::serve(request);
}
