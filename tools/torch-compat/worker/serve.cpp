#include <tools/torch-compat/worker/serve.h>

#include <tools/torch-compat/worker/model.h>

#include <unistd.h>

namespace torch_compat {

void serve(const Request& request, int (*deliver)(const Reply&)) {
  Reply reply;
  reply.drop_in_active = compat::isActive();
  try {
    Model model(request, reply);
    if (request.task == Request::Task::Save) {
      saveModel(model, request, reply);
    } else if (request.task == Request::Task::Run) {
      runModel(model, request, reply);
    }
    // Without destructors: freeing a large model takes time and gains nothing.
    _exit(deliver(reply));
  } catch (const Failure& failure) {
    reply.error = failure.what();
    reply.exit_code = failure.code();
  } catch (const std::exception& error) {
    reply.error = messageOf(error);
    reply.exit_code = kFailed;
  }
  _exit(deliver(reply));
}

} // namespace torch_compat
