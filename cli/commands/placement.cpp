#include <cli/commands/placement.h>

#include <cli/system/text.h>

#include <algorithm>

namespace torch_compat {
namespace {

bool has(const Contents& contents, const char* dtype) {
  return contents.weight_bytes.count(dtype) > 0;
}

std::string mainDtype(const Contents& contents) {
  std::string main = "float32";
  uint64_t most = 0;
  for (const auto& weights : contents.weight_bytes) {
    if (contains(weights.first, "float") && weights.second > most) {
      std::tie(main, most) = weights;
    }
  }
  return main;
}

bool namesCuda(const std::vector<std::string>& devices) {
  return std::any_of(
      devices.begin(), devices.end(), [](const std::string& name) {
        return startsWith(name, "cuda");
      });
}

} // namespace

std::string describeWeights(const Contents& contents) {
  std::vector<std::string> parts;
  parts.reserve(contents.weight_bytes.size());
  for (const auto& weights : contents.weight_bytes) {
    parts.push_back(weights.first + " (" + byteSize(weights.second) + ")");
  }
  return join(parts, ", ");
}

std::vector<std::string> placementSteps(
    const Options& options,
    const Reply& model) {
  const Contents& contents = model.contents;
  std::vector<std::string> reasons;
  std::string flags;
  if (!model.has_gpu && namesCuda(contents.named_devices)) {
    reasons.emplace_back(
        "The model's code names a CUDA device, and there is no GPU here, so it"
        " will not run.");
    flags = " --device cpu";
  } else if (!model.has_gpu && namesCuda(model.report.devices)) {
    reasons.emplace_back(
        "The model holds CUDA tensors, and there is no GPU here. Without one,"
        " load it with torch::jit::load(path, torch::kCPU).");
    flags = " --device cpu";
  }
  if (!model.has_gpu &&
      (has(contents, "float16") || has(contents, "bfloat16"))) {
    reasons.push_back(
        "On the CPU, the stock " + runtimeName(options) +
        " lacks many operators for float16 and bfloat16. For a newer archive,"
        " the drop-in makes up for them with casts, which take time.");
    flags += " --dtype float32";
  } else if (has(contents, "bfloat16")) {
    reasons.emplace_back(
        "The model will not run on a GPU without bfloat16, such as a V100.");
    flags += " --dtype float16";
  }
  if (reasons.empty()) {
    return {};
  }
  return {
      join(reasons, "\n") + " This converts it for good:\n  " +
      commandLine("convert", options) + flags + " -o converted.pt"};
}

std::vector<std::string> dtypesToReplace(
    const Contents& contents,
    const std::string& dtype) {
  std::vector<std::string> old = {"float16", "bfloat16"};
  // What a model in low precision keeps in more, it keeps so for a reason.
  if (!has(contents, "float16") && !has(contents, "bfloat16")) {
    old.emplace_back("float32");
    if (has(contents, "float64")) {
      old.emplace_back("float64");
    }
  }
  old.erase(std::remove(old.begin(), old.end(), dtype), old.end());
  return old;
}

void castLikeWeights(const Contents& contents, std::vector<Input>& inputs) {
  for (Input& input : inputs) {
    castLikeWeights(contents, input.items);
    if (input.cast.empty() && input.array.dtype != nullptr &&
        input.array.dtype->kind == 'f') {
      input.cast = mainDtype(contents);
    }
  }
}

void replaceCasts(
    const compat::ConvertOptions& conversion,
    std::vector<Input>& inputs) {
  const std::vector<std::string>& old = conversion.old_dtypes;
  for (Input& input : inputs) {
    replaceCasts(conversion, input.items);
    if (std::count(old.begin(), old.end(), input.cast) > 0) {
      input.cast = conversion.dtype;
    }
  }
}

} // namespace torch_compat
