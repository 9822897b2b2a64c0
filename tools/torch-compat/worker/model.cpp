#include <tools/torch-compat/worker/model.h>

#include <tools/torch-compat/system/files.h>
#include <tools/torch-compat/system/text.h>
#include <tools/torch-compat/worker/holdings.h>
#include <tools/torch-compat/worker/values.h>
#include <torch/csrc/jit/compat/exported/translate.h>

#include <ATen/Context.h>
#include <torch/csrc/jit/serialization/import.h>

#include <dlfcn.h>

#include <algorithm>
#include <set>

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

c10::Device usableDevice(const std::string& name) {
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
  return device;
}

std::string dtypeName(c10::ScalarType type) {
  const auto& types = allScalarTypes();
  const auto found = std::find(types.begin(), types.end(), type);
  if (found != types.end()) {
    return allDtypes().at(found - types.begin()).name;
  }
  return type == at::kBFloat16 ? "bfloat16" : c10::toString(type);
}

void addPlacement(const torch::jit::Module& module, Contents& contents) {
  std::set<const void*> counted_storages;
  for (const HeldTensor& held : tensorsOf(module)) {
    const at::Storage& storage = held.tensor.storage();
    if (!held.isNumber() &&
        counted_storages.insert(storage.unsafeGetStorageImpl()).second) {
      contents.weight_bytes[dtypeName(held.tensor.scalar_type())] +=
          storage.nbytes();
    }
  }
  std::set<std::string> named;
  changeDevices(module, [&](c10::Device device) {
    named.insert(device.str());
    return device;
  });
  contents.named_devices.assign(named.begin(), named.end());
}

Contents contentsOf(const torch::jit::Module& module) {
  Contents contents;
  for (const auto& method : module.get_methods()) {
    contents.signatures.push_back(signatureOf(method));
  }
  for (const auto& part : module.named_modules()) {
    const std::string prefix = part.name.empty() ? "" : part.name + ".";
    for (const auto& method : part.value.get_methods()) {
      contents.methods.push_back(prefix + method.name());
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
  addPlacement(module, contents);
  return contents;
}

// A C++ class that no library has registered stops the load as an unknown type.
void noteMissingClass(const std::string& error, compat::Report& report) {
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
  report.findings.push_back(
      {compat::Finding::Action::NeedsLibrary,
       "torch.classes." + name,
       "This C++ class comes from a library that is not loaded.",
       "",
       ""});
}

torch::jit::Module inspect(Model& model, const Request& request, Reply& reply) {
  compat::Inspection inspection;
  inspection.keep_going = request.task == Request::Task::Inspect;
  inspection.for_later_releases = request.task == Request::Task::Save;
  inspection.faster_forms = request.faster_forms;
  inspection.on_record =
      [&](const std::string& name, const void* data, size_t size) {
        model.tags.recordRead(name, data, size);
        const auto* text = static_cast<const char*>(data);
        if (name == compat::exported::kExporterRecord) {
          reply.exporter.assign(text, size);
        } else if (name == compat::exported::kInputsRecord && size > 0) {
          reply.allowed_inputs = split({text, size}, '\n');
        }
      };
  try {
    auto module =
        torch::jit::load(request.model, c10::Device("cpu"), model.extra_files);
    reply.report = inspection.report;
    return module;
  } catch (const std::exception& error) {
    reply.report = inspection.report;
    noteMissingClass(error.what(), reply.report);
    throw;
  }
}

} // namespace

Model::Model(const Request& request, Reply& reply)
    : archive(compat::identifyPath(request.model)), tags(archive) {
  const c10::Device device = usableDevice(request.device);
  for (const std::string& library : request.libraries) {
    loadLibrary(library);
  }
  const bool saving = request.task == Request::Task::Save;
  const std::string extra = "extra/";
  for (const auto& record : archive.records) {
    if (saving && startsWith(record.name, extra)) {
      extra_files[record.name.substr(extra.size())] = "";
    }
  }
  c10::optional<compat::DtypeReplacement> replacement;
  if (!request.new_dtype.empty()) {
    replacement.emplace();
    for (const std::string& name : request.old_dtypes) {
      replacement->from.push_back(static_cast<int64_t>(scalarTypeNamed(name)));
    }
    replacement->to = static_cast<int64_t>(scalarTypeNamed(request.new_dtype));
    replacement->on_cpu = !startsWith(request.new_device, "cuda");
  }
  if (saving || request.task == Request::Task::Inspect) {
    module = inspect(*this, request, reply);
    reply.has_gpu = gpuCount() > 0;
  } else {
    c10::optional<compat::Inspection> without_faster_forms;
    if (request.is_reference) {
      without_faster_forms.emplace();
    }
    module = torch::jit::load(request.model, device);
  }
  reply.loaded = true;
  retargetModel(*this, request);
  reply.devices = tags.devices();
  reply.contents = contentsOf(module);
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
