// A user's program, linked against the stock LibTorch. Takes its arguments as
// steps, and prints one line of JSON for each model:
//
//   --via path|stream|buffer   how the models after it are loaded
//   --threads N                load and run each on N threads at once
//   --no-grad                  run the models after it without autograd
//   --freeze                   freeze the models after it
//   --graphs                   print their graphs too, and do not optimize
//   --open FILE                dlopen and dlclose a library
//   --maps                     print the mappings of libtorch_cpu.so
//   MODEL                      load it and run it four times

#include <test/harness/recording.h>

#include <ATen/core/grad_mode.h>
#include <caffe2/serialize/read_adapter_interface.h>
#include <torch/csrc/jit/api/module.h>
#include <torch/csrc/jit/passes/freeze_module.h>
#include <torch/csrc/jit/passes/inliner.h>
#include <torch/csrc/jit/python/update_graph_executor_opt.h>
#include <torch/csrc/jit/runtime/graph_executor.h>
#include <torch/csrc/jit/serialization/import.h>

#include <nlohmann/json.hpp>

#include <dlfcn.h>

#include <fstream>
#include <future>
#include <iostream>

namespace {

using nlohmann::json;

class Buffer : public caffe2::serialize::ReadAdapterInterface {
 public:
  explicit Buffer(std::istream& in)
      : bytes_(std::istreambuf_iterator<char>(in), {}) {}

  size_t size() const override {
    return bytes_.size();
  }

  size_t read(uint64_t position, void* buffer, size_t count, const char*)
      const override {
    return bytes_.copy(static_cast<char*>(buffer), count, position);
  }

 private:
  std::string bytes_;
};

void print(const json& value) {
  // An error can quote the bytes of a damaged archive.
  std::cout << value.dump(-1, ' ', true, json::error_handler_t::replace)
            << std::endl;
}

torch::jit::Module load(const std::string& path, const std::string& via) {
  if (via == "path") {
    return torch::jit::load(path);
  }
  std::ifstream in(path, std::ios::binary);
  if (via == "stream") {
    return torch::jit::load(in);
  }
  return torch::jit::load(
      std::unique_ptr<caffe2::serialize::ReadAdapterInterface>(new Buffer(in)));
}

struct Settings {
  std::string via = "path";
  bool grad = true;
  bool freeze = false;
  bool graphs = false;
};

std::string textOf(const std::shared_ptr<torch::jit::Graph>& graph) {
  return graph->toString(/*print_source_locations=*/false);
}

json tryModel(const std::string& path, const Settings& settings) {
  const at::AutoGradMode grad_mode(settings.grad);
  const char* stage = "load";
  try {
    torch::jit::Module module = load(path, settings.via);
    if (settings.freeze) {
      module = torch::jit::freeze_module(module);
    }
    json outcome;
    if (settings.graphs) {
      const auto graph = module.get_method("forward").graph()->copy();
      torch::jit::Inline(*graph);
      outcome["inlined"] = textOf(graph);
      torch::jit::setGraphExecutorOptimize(false);
    }
    stage = "run";
    json results = json::array();
    std::string blob;
    for (int round = 0; round < 4; ++round) {
      const auto x = at::arange(24, at::kFloat).sin().view({2, 3, 4});
      results.push_back(harness::writeOutputs(module.forward({x}), blob));
    }
    outcome["results"] = results;
    outcome["blob"] = std::vector<uint8_t>(blob.begin(), blob.end());
    if (settings.graphs) {
      outcome["executed"] = textOf(torch::jit::lastExecutedOptimizedGraph());
    }
    return outcome;
  } catch (const std::exception& error) {
    const bool is_c10 = dynamic_cast<const c10::Error*>(&error) != nullptr;
    return {{"stage", stage}, {"c10", is_c10}, {"error", error.what()}};
  }
}

void printMappings() {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("libtorch_cpu.so") != std::string::npos) {
      print(line.substr(line.find(' ') + 1, 13));
    }
  }
}

} // namespace

int main(int argc, char** argv) {
  Settings settings;
  int threads = 1;
  for (int i = 1; i < argc; ++i) {
    const std::string step = argv[i];
    if (step == "--via") {
      settings.via = argv[++i];
    } else if (step == "--threads") {
      threads = std::stoi(argv[++i]);
    } else if (step == "--no-grad") {
      settings.grad = false;
    } else if (step == "--freeze") {
      settings.freeze = true;
    } else if (step == "--graphs") {
      settings.graphs = true;
    } else if (step == "--open") {
      void* library = dlopen(argv[++i], RTLD_LAZY);
      if (library == nullptr || dlclose(library) != 0) {
        std::cerr << dlerror() << '\n';
        return 1;
      }
    } else if (step == "--maps") {
      printMappings();
    } else {
      std::vector<std::future<json>> runs(threads);
      for (auto& run : runs) {
        run = std::async(std::launch::async, tryModel, step, settings);
      }
      for (auto& run : runs) {
        print(run.get());
      }
    }
  }
}
