// Usage: convert_each NAME.pt...
//
// Does to each archive what `torch-compat convert` does, and writes
// NAME.converted unless that fails. The command would start LibTorch anew for
// each, which for thousands of archives takes too long.

#include <tools/torch-compat/worker/model.h>

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>

namespace {

using torch_compat::Request;

bool convert(const Request& request) {
  try {
    const std::ofstream destination(request.destination);
    torch_compat::Reply reply;
    torch_compat::Model model(request, reply);
    torch_compat::saveModel(model, request, reply);
    return reply.write_error == 0;
  } catch (const std::exception&) {
    return false;
  }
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
      _exit(convert(request) ? 0 : 1);
    }
    int status = 0;
    if (wait(&status) < 0 || status != 0) {
      std::remove(request.destination.c_str());
    }
  }
}
