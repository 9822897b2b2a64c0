#include <cli/installation/provision.h>

#include <cli/system/failure.h>
#include <cli/system/files.h>
#include <cli/system/process.h>
#include <cli/system/progress.h>
#include <cli/system/text.h>

#include <iostream>

namespace torch_compat {
namespace {

constexpr char kSpeaker[] = "torch-compat";

std::string provisioningScript() {
  const std::string pointer = ownPrefix() + "/lib/torch-compat/source";
  const std::string source = exists(pointer)
      ? readFile(pointer)
      : ownPrefix() + "/share/libtorch-compat";
  std::string script = source + "/tools/provision/targets";
  if (!isRegularFile(script)) {
    failForLackOf(script);
  }
  return script;
}

} // namespace

std::string ownPrefix() {
  return folderOf(folderOf(realPath("/proc/self/exe")));
}

void failForLackOf(const std::string& own_file) {
  throw Failure(
      own_file +
      " is missing or damaged. torch-compat needs the share or lib folder that"
      " came with it beside its bin folder: install or unpack it again.");
}

std::string provision(const std::vector<std::string>& arguments) {
  Progress progress("Working");
  std::string answer;
  Process script;
  script.arguments = {"bash", provisioningScript()};
  script.arguments.insert(
      script.arguments.end(), arguments.begin(), arguments.end());
  script.environment = {{"LIBTORCH_COMPAT_SPEAKER", kSpeaker}};
  script.starts_others = true;
  script.while_waiting = [&] { progress.update(); };
  script.on_stdout = [&](const std::string& text) { answer += text; };
  script.on_stderr = [&](const std::string& text) {
    progress.erase();
    std::cerr << text;
  };
  const ProcessResult result = runProcess(script);
  if (result.exit_code != 0) {
    throw Failure(
        "nothing was done.",
        result.exit_code == kBadUsage ? kBadUsage : kFailed);
  }
  return answer.substr(0, answer.rfind('\n'));
}

} // namespace torch_compat
