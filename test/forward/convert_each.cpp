// Usage: convert_each NAME.pt...
//
// Does to each archive what `torch-compat convert` does, and writes
// NAME.converted unless that fails. The command would start LibTorch anew for
// each, which for thousands of archives takes too long.

#include <tools/torch-compat/worker/serve.h>

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>

namespace {

using torch_compat::Request;

int statusOf(const torch_compat::Reply& reply) {
  return reply.error.empty() && reply.write_error == 0 ? 0 : 1;
}

} // namespace

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    const std::string path = argv[i];
    Request request;
    request.task = Request::Task::Save;
    request.model = path;
    request.destination = path.substr(0, path.rfind('.')) + ".converted";
    // A process can save only once.
    if (fork() == 0) {
      std::ofstream(request.destination).close();
      torch_compat::serve(request, statusOf);
    }
    int status = 0;
    if (wait(&status) < 0 || status != 0) {
      std::remove(request.destination.c_str());
    }
  }
}
