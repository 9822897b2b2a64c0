#include <cli/worker/model.h>

#include <cli/system/files.h>
#include <cli/system/text.h>

#include <ATen/Context.h>
#include <torch/csrc/jit/resource_guard.h>
#include <torch/csrc/jit/serialization/import.h>

#include <dlfcn.h>

#include <sstream>

namespace torch_compat {
namespace {

void loadLibrary(const std::string& name) {
  // Without a slash, dlopen does not look in the current folder.
  const std::string path = exists(name) ? realPath(name) : name;
  // Lazily, because torchvision's library also has functions that call Python.
  if (dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL) == nullptr) {
    const std::string reason = dlerror();
    throw Failure(
        "cannot load the library " + name + ": " + reason +
            "\nIt must be a shared library that was built for this LibTorch.",
        kBadUsage);
  }
}

size_t gpuCount() {
  return at::hasCUDA() ? at::detail::getCUDAHooks().getNumGPUs() : 0;
}

void requireDevice(const std::string& name) {
  const c10::Device device(name);
  if (device.is_cuda() &&
      static_cast<size_t>(std::max<int>(device.index(), 0)) >= gpuCount()) {
    throw Failure(
        "--device " + name + " is not available: this LibTorch sees " +
            counted(gpuCount(), "CUDA device") +
            ". That takes a CUDA build, a GPU and its driver."
            " Use --device cpu otherwise.",
        kBadUsage);
  }
}

// Casts and constants in the code have to follow the weights, or the model goes
// on in float32 from the first of them.
torch::jit::Module loadInHalf(const Request& request) {
  compat::ConvertOptions options;
  options.device = request.device;
  options.dtype = "float16";
  options.old_dtypes = {"bfloat16", "float32"};
  std::stringstream archive;
  {
    compat::Conversion conversion;
    compat::convert(request.model, archive, options, conversion);
  }
  return torch::jit::load(archive);
}

bool isOwn(const torch::jit::Method& method) {
  return !startsWith(method.name(), compat::kAddedPrefix);
}

} // namespace

Contents contentsOf(const torch::jit::Module& module) {
  Contents contents;
  for (const auto& method : module.get_methods()) {
    if (isOwn(method)) {
      contents.signatures.push_back(signatureOf(method));
    }
  }
  for (const auto& part : module.named_modules()) {
    const std::string prefix = part.name.empty() ? "" : part.name + ".";
    for (const auto& method : part.value.get_methods()) {
      if (isOwn(method)) {
        contents.methods.push_back(prefix + method.name());
      }
    }
  }
  const auto add_tensor = [&](const std::string& name, const at::Tensor& t) {
    contents.tensors.push_back(
        t.defined() ? c10::str(name, " ", t.scalar_type(), t.sizes()) : name);
  };
  for (const auto& parameter : module.named_parameters()) {
    add_tensor(parameter.name, parameter.value);
  }
  for (const auto& buffer : module.named_buffers()) {
    add_tensor(buffer.name, buffer.value);
  }
  const c10::IValue training = module.attr("training", false);
  contents.training = training.isBool() && training.toBool();
  static_cast<compat::ModuleSummary&>(contents) = compat::summarize(module);
  return contents;
}

// The runtime's parser has no hook for that, so its error has to tell.
void noteMissingClass(Reply& reply) {
  const std::string& error = reply.error;
  const std::string lead = "Unknown type name '__torch__.torch.classes.";
  const size_t at = error.find(lead);
  if (at == std::string::npos) {
    return;
  }
  const std::string name = split(error.substr(at + lead.size()), '\'')[0];
  // These come with later releases of PyTorch, not with a library.
  for (const char* own : {"quantized.", "sparse.", "xnnpack.", "mkldnn."}) {
    if (startsWith(name, own)) {
      return;
    }
  }
  reply.report.findings.push_back(
      {compat::Finding::Kind::MissingLibrary,
       compat::Finding::Action::NeedsLibrary,
       "torch.classes." + name,
       "This C++ class comes from a library that is not loaded.",
       "",
       ""});
}

void prepareRuntime(const Request& request, Reply& reply) {
  requireDevice(request.device);
  for (const std::string& library : request.libraries) {
    loadLibrary(library);
  }
  reply.has_gpu = request.task == Request::Task::Inspect && gpuCount() > 0;
}

torch::jit::Module loadModel(const Request& request, Reply& reply) {
  const bool inspects = request.task == Request::Task::Inspect;
  c10::optional<compat::Inspection> inspection;
  if (inspects || request.is_reference) {
    inspection.emplace();
    inspection->keep_going = inspects;
  }
  const torch::jit::ResourceGuard keep_report([&] {
    if (inspection) {
      reply.report = inspection->report;
    }
  });
  const Stopwatch stopwatch;
  auto module = request.half && compat::isActive()
      ? loadInHalf(request)
      : torch::jit::load(request.model, c10::Device(request.device));
  reply.load_milliseconds = stopwatch.milliseconds();
  reply.loaded = true;
  if (!request.conversion.device.empty()) {
    compat::replaceDevices(module, request.conversion.device);
  }
  return module;
}

std::string signatureOf(const torch::jit::Method& method) {
  const c10::FunctionSchema& schema = method.function().getSchema();
  std::vector<std::string> arguments;
  for (size_t i = 1; i < schema.arguments().size(); ++i) { // Without self.
    const c10::Argument& argument = schema.arguments()[i];
    arguments.push_back(
        argument.name() + ": " + argument.type()->annotation_str());
    if (argument.default_value()) {
      arguments.back() += c10::str(" = ", *argument.default_value());
    }
  }
  return method.name() + "(" + join(arguments, ", ") + ") -> " +
      schema.returns().at(0).type()->annotation_str();
}

std::string messageOf(const std::exception& error) {
  std::vector<std::string> kept;
  for (const std::string& line : split(error.what(), '\n')) {
    if (!startsWith(line, "frame #") && !startsWith(line, "<omitting python") &&
        !startsWith(line, "Exception raised from ")) {
      kept.push_back(line);
    }
  }
  const std::string message = trim(join(kept, "\n"));
  return message.empty() ? "an error without a message" : message;
}

} // namespace torch_compat
