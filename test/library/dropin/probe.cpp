// A user's program, linked against the stock LibTorch. Takes its arguments as
// steps, and prints one line of JSON for each model:
//
//   --via path|stream|buffer   how the models after it are loaded
//   --threads N                load and run each on N threads at once
//   --no-grad                  run the models after it without autograd
//   --open FILE                dlopen and dlclose a library
//   --maps                     print the mappings of libtorch_cpu.so
//   MODEL                      load it and run it three times

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>
#include <caffe2/serialize/read_adapter_interface.h>
#include <torch/csrc/jit/api/module.h>
#include <torch/csrc/jit/serialization/import.h>

#include <dlfcn.h>

#include <cmath>
#include <cstring>
#include <fstream>
#include <future>
#include <iomanip>
#include <iostream>

namespace {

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

std::string toJson(const std::string& text) {
  std::ostringstream out;
  for (const char c : text) {
    if (c == '"' || c == '\\' || (c >= 0 && c < ' ')) {
      out << "\\u" << std::hex << std::setw(4) << std::setfill('0') << int{c};
    } else {
      out << c;
    }
  }
  return '"' + out.str() + '"';
}

std::string toJson(const c10::IValue& value) {
  std::ostringstream out;
  const auto sequence = [&](const auto& items) {
    const char* separator = "";
    out << '[';
    for (size_t i = 0; i < items.size(); ++i) {
      out << separator << toJson(c10::IValue(items[i]));
      separator = ",";
    }
    out << ']';
  };
  if (value.isTensor()) {
    const at::Tensor flat =
        value.toTensor().detach().to(at::kDouble).contiguous();
    out << R"({"dtype":)" << static_cast<int>(value.toTensor().scalar_type())
        << R"(,"shape":)";
    sequence(flat.sizes());
    out << R"(,"values":)";
    sequence(at::ArrayRef<double>(flat.data_ptr<double>(), flat.numel()));
    out << '}';
  } else if (value.isTuple()) {
    sequence(value.toTuple()->elements());
  } else if (value.isList()) {
    sequence(value.toList().vec());
  } else if (value.isString()) {
    out << toJson(value.toStringRef());
  } else if (value.isDouble()) {
    const double number = value.toDouble();
    std::isfinite(number) ? out << std::setprecision(17) << number
                          : out << "NaN";
  } else if (value.isBool()) {
    out << std::boolalpha << value.toBool();
  } else if (value.isNone()) {
    out << "null";
  } else {
    out << value;
  }
  return out.str();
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

std::string tryModel(
    const std::string& path,
    const std::string& via,
    bool grad) {
  const at::AutoGradMode grad_mode(grad);
  const char* stage = "load";
  try {
    torch::jit::Module module = load(path, via);
    stage = "run";
    std::vector<c10::IValue> results;
    results.reserve(3);
    for (int round = 0; round < 3; ++round) {
      results.push_back(
          module.forward({at::arange(24, at::kFloat).sin().view({2, 3, 4})}));
    }
    return R"({"results":)" +
        toJson(c10::IValue(c10::ivalue::Tuple::create(results))) + "}";
  } catch (const std::exception& error) {
    const bool is_c10 = dynamic_cast<const c10::Error*>(&error) != nullptr;
    return c10::str(
        R"({"stage":")",
        stage,
        R"(","c10":)",
        is_c10 ? "true" : "false",
        R"(,"error":)",
        toJson(std::string(error.what())),
        "}");
  }
}

void printMappings() {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("libtorch_cpu.so") != std::string::npos) {
      std::cout << toJson(line.substr(line.find(' ') + 1, 13)) << '\n';
    }
  }
}

} // namespace

int main(int argc, char** argv) {
  std::string via = "path";
  int threads = 1;
  bool grad = true;
  for (int i = 1; i < argc; ++i) {
    const std::string step = argv[i];
    if (step == "--via") {
      via = argv[++i];
    } else if (step == "--threads") {
      threads = std::stoi(argv[++i]);
    } else if (step == "--no-grad") {
      grad = false;
    } else if (step == "--open") {
      void* library = dlopen(argv[++i], RTLD_LAZY);
      if (library == nullptr || dlclose(library) != 0) {
        std::cerr << dlerror() << '\n';
        return 1;
      }
    } else if (step == "--maps") {
      printMappings();
    } else {
      std::vector<std::future<std::string>> runs(threads);
      for (auto& run : runs) {
        run = std::async(std::launch::async, tryModel, step, via, grad);
      }
      for (auto& run : runs) {
        std::cout << run.get() << std::endl;
      }
    }
  }
}
