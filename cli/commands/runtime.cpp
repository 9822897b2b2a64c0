#include <cli/commands/runtime.h>

#include <cli/data/samples.h>
#include <cli/installation/default_libtorch.h>
#include <cli/installation/libtorch_folder.h>
#include <cli/installation/provision.h>
#include <cli/system/files.h>
#include <cli/system/process.h>
#include <cli/system/text.h>

#include <csignal>
#include <cstring>
#include <iostream>

namespace torch_compat {
namespace {

constexpr size_t kLastWordsBytes = 2000;

Runtime provideRuntime(const Options& options) {
  std::string folder;
  std::string dependencies;
  if (options.target.empty()) {
    folder = chooseLibTorch(options.libtorch);
  } else {
    const std::string prefix = provision({"fetch", options.target});
    folder = findLibTorch(prefix);
    // The system's C++ library may be too old for it.
    dependencies = ":" + prefix + "/lib";
  }
  const RuntimeBuild build = buildFor(folder);
  return {folder, folderOf(build.drop_in) + ":" + folder + dependencies, build};
}

std::map<std::string, std::string> workerEnvironment(
    const Options& options,
    Mode mode) {
  std::map<std::string, std::string> environment;
  const std::string inherited = environmentVariable("LD_LIBRARY_PATH");
  environment["LD_LIBRARY_PATH"] = runtimeOf(options).library_path +
      (inherited.empty() ? "" : ":" + inherited);
  if (mode == Mode::Stock) {
    environment["LIBTORCH_COMPAT"] = "off";
  } else if (
      mode == Mode::DropIn && environmentVariable("LIBTORCH_COMPAT") == "off") {
    environment["LIBTORCH_COMPAT"] = "";
  }
  if (!options.exporter.empty()) {
    environment["LIBTORCH_COMPAT_EXPORTER"] = options.exporter;
  }
  environment["LIBTORCH_COMPAT_BACKPORTS"] = options.backports;
  return environment;
}

Reply crashReply(const ProcessResult& result, const std::string& last_words) {
  Reply reply;
  reply.crashed = true;
  reply.exit_code = kFailed;
  if (result.signal_number == SIGKILL) {
    reply.error = "the process was killed, most likely for lack of memory";
  } else if (result.signal_number != 0) {
    reply.error = std::string("LibTorch ended the process (") +
        strsignal(result.signal_number) + ")";
  } else {
    reply.error =
        "the process ended with status " + std::to_string(result.exit_code);
  }
  if (!trim(last_words).empty()) {
    reply.error += "\n" + trim(last_words);
  }
  return reply;
}

} // namespace

const Runtime& runtimeOf(const Options& options) {
  static const Runtime runtime = provideRuntime(options);
  return runtime;
}

Reply askWorker(
    const Options& options,
    const Request& request,
    Mode mode,
    Progress&& progress) {
  const bool shown = mode == Mode::User;
  const bool logging =
      startsWith(environmentVariable("LIBTORCH_COMPAT"), "log");
  std::string last_words;
  Process worker;
  worker.arguments = {runtimeOf(options).build.worker};
  worker.environment = workerEnvironment(options, mode);
  worker.request = encode(request);
  worker.while_waiting = [&] { progress.update(); };
  worker.on_stdout = [&](const std::string& text) {
    if (shown) {
      progress.erase();
      std::cout << text << std::flush;
    }
  };
  worker.on_stderr = [&](const std::string& text) {
    if (shown || logging) {
      progress.erase();
      std::cerr << text;
    } else if (last_words.size() < kLastWordsBytes) {
      last_words += text.substr(0, kLastWordsBytes);
    }
  };
  const ProcessResult result = runProcess(worker);
  progress.erase();

  // That says nothing about the model.
  if (result.exit_code == 127) {
    throw Failure(
        "cannot start " + runtimeName(options) + ". " + trim(last_words) +
        "\nIf a library is not found, add its folder to LD_LIBRARY_PATH.");
  }
  Reply reply;
  if (!decode(result.reply, reply)) {
    return crashReply(result, last_words);
  }
  if (!shown && reply.drop_in_active != (mode == Mode::DropIn)) {
    throw Failure(
        "the drop-in cannot be switched on and off in this " +
        runtimeName(options) + ". " + trim(last_words));
  }
  if (reply.exit_code == kBadUsage) {
    throw Failure(reply.error, kBadUsage);
  }
  return reply;
}

Request makeRequest(const Options& options, Request::Task task) {
  Request request;
  request.task = task;
  request.model = options.model;
  request.libraries = options.libraries;
  if (task == Request::Task::Run) {
    request.method = options.method.empty() ? "forward" : options.method;
    request.device = options.device.empty() ? "cpu" : options.device;
    request.half = options.half;
    request.repeat = options.repeat;
    for (const std::string& input : options.inputs) {
      request.inputs.push_back(parseInput(input));
    }
    if (options.inputs.empty()) {
      request.inputs = sampleInputs(options.model);
    }
  }
  return request;
}

ExitCode exitCodeFor(const compat::Identity& not_loadable) {
  const compat::FileKind kind = not_loadable.kind;
  return kind == compat::FileKind::Missing ||
          kind == compat::FileKind::Unreadable ||
          kind == compat::FileKind::Folder
      ? kBadUsage
      : kFailed;
}

compat::Identity requireArchive(const std::string& path) {
  compat::Identity identity = compat::identifyPath(path);
  if (!identity.loadable) {
    throw Failure(
        "cannot load " + path + ". " + identity.message(),
        exitCodeFor(identity));
  }
  return identity;
}

void requireSuccess(const Options& options, const Reply& reply) {
  if (reply.error.empty()) {
    return;
  }
  if (reply.loaded || reply.crashed) {
    throw Failure(reply.error);
  }
  throw Failure(
      "cannot load " + options.model + ":\n" + indent(reply.error) +
      "\nTo see every finding: " + commandLine("check", options));
}

std::string commandLine(const char* command, const Options& options) {
  std::vector<std::string> words = {
      "torch-compat", command, shellWord(options.model)};
  const auto add = [&](const char* option, const std::string& value) {
    if (!value.empty()) {
      words.insert(words.end(), {option, shellWord(value)});
    }
  };
  add("--target", options.target);
  add("--libtorch", options.libtorch);
  add("--exporter", options.exporter);
  add("--backports", options.backports);
  for (const std::string& library : options.libraries) {
    add("--load-library", library);
  }
  return join(words, " ");
}

std::string runtimeName(const Options& options) {
  return "LibTorch " + runtimeOf(options).build.version;
}

} // namespace torch_compat
