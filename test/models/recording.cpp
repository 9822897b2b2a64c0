#include <test/models/recording.h>

#include <fstream>
#include <iomanip>
#include <map>

namespace suite {
namespace {

class Reader {
 public:
  Reader(
      const std::string& folder,
      at::Device device,
      at::ScalarType float_type)
      : text_(folder + "/calls.txt"),
        blob_(folder + "/tensors.bin", std::ios::binary),
        device_(device),
        float_type_(float_type) {
    TORCH_CHECK(
        text_ && blob_,
        folder,
        " holds no exported case. Make it with test/exporters/export.");
  }

  bool atEnd() {
    return (text_ >> std::ws).eof();
  }

  template <typename T>
  T next() {
    T word{};
    TORCH_CHECK(text_ >> word, "calls.txt is damaged");
    return word;
  }

  std::string nextQuoted() {
    std::string text;
    TORCH_CHECK(text_ >> std::quoted(text), "calls.txt is damaged");
    return text;
  }

  c10::IValue nextValue() {
    const auto kind = next<std::string>();
    if (kind == "tensor") {
      return nextTensor();
    } else if (kind == "int") {
      return next<int64_t>();
    } else if (kind == "float") {
      return next<double>();
    } else if (kind == "bool") {
      return next<bool>();
    } else if (kind == "str") {
      return nextQuoted();
    } else if (kind == "none") {
      return {};
    }
    return nextContainer(kind, next<size_t>());
  }

 private:
  c10::IValue nextContainer(const std::string& kind, size_t count) {
    if (kind == "tuple") {
      std::vector<c10::IValue> items;
      while (items.size() < count) {
        items.push_back(nextValue());
      }
      return c10::ivalue::Tuple::create(std::move(items));
    } else if (kind == "list") {
      c10::List<at::Tensor> items;
      while (items.size() < count) {
        items.push_back(nextValue().toTensor());
      }
      return items;
    }
    TORCH_CHECK(kind == "dict", "calls.txt has a value of unknown kind ", kind);
    c10::Dict<std::string, at::Tensor> items;
    while (items.size() < count) {
      const auto key = nextQuoted();
      items.insert(key, nextValue().toTensor());
    }
    return items;
  }

  at::Tensor nextTensor() {
    static const std::map<std::string, at::ScalarType> types = {
        {"float32", at::kFloat},
        {"float64", at::kDouble},
        {"int32", at::kInt},
        {"int64", at::kLong},
        {"uint8", at::kByte},
        {"bool", at::kBool}};
    const auto type = types.at(next<std::string>());
    std::vector<int64_t> sizes(next<size_t>());
    for (auto& size : sizes) {
      size = next<int64_t>();
    }
    const auto tensor = at::empty(sizes, type);
    TORCH_CHECK(
        blob_.read(static_cast<char*>(tensor.data_ptr()), tensor.nbytes()),
        "tensors.bin is cut short");
    return tensor.to(device_, type == at::kFloat ? float_type_ : type);
  }

  std::ifstream text_;
  std::ifstream blob_;
  at::Device device_;
  at::ScalarType float_type_;
};

void collectLeaves(
    const c10::IValue& value,
    const std::string& path,
    std::vector<Leaf>& leaves) {
  size_t index = 0;
  if (value.isTuple()) {
    for (const auto& item : value.toTuple()->elements()) {
      collectLeaves(item, c10::str(path, "[", index++, "]"), leaves);
    }
  } else if (value.isList()) {
    for (const auto& item : value.toListRef()) {
      collectLeaves(item, c10::str(path, "[", index++, "]"), leaves);
    }
  } else if (value.isGenericDict()) {
    for (const auto& item : value.toGenericDict()) {
      const auto& key = item.key().toStringRef();
      collectLeaves(item.value(), c10::str(path, "[", key, "]"), leaves);
    }
  } else {
    leaves.push_back({path, value});
  }
}

// Everything about a leaf that must be the same, the tensor's values apart.
std::string outline(const Leaf& leaf) {
  if (!leaf.value.isTensor()) {
    return c10::str(leaf.path, " = ", leaf.value);
  }
  const auto tensor = leaf.value.toTensor();
  return c10::str(leaf.path, ": ", tensor.toString(), tensor.sizes());
}

} // namespace

Recording readRecording(
    const std::string& folder,
    at::Device device,
    at::ScalarType float_type) {
  Reader reader(folder, device, float_type);
  Recording recording;
  auto& runs = recording.runs;
  while (!reader.atEnd()) {
    const auto entry = reader.next<std::string>();
    if (entry == "step") {
      recording.step = reader.next<double>();
    } else if (entry == "extra") {
      auto& text = recording.extra_files[reader.nextQuoted()];
      text = reader.nextQuoted();
    } else if (entry == "run") {
      runs.emplace_back();
    } else if (entry == "call" && !runs.empty()) {
      const auto method = reader.next<std::string>();
      const auto tuple = reader.nextValue().toTuple();
      const auto& arguments = tuple->elements();
      runs.back().push_back(
          {method,
           std::vector<c10::IValue>(arguments.begin(), arguments.end()),
           {}});
    } else {
      TORCH_CHECK(
          entry == "want" && !runs.empty() && !runs.back().empty(),
          "calls.txt has a stray ",
          entry);
      const auto path = reader.nextQuoted();
      runs.back().back().expected.push_back({path, reader.nextValue()});
    }
  }
  TORCH_CHECK(runs.size() >= 2, "calls.txt has fewer than two runs");
  return recording;
}

std::string describeMismatch(
    const Call& call,
    const c10::IValue& result,
    double relative,
    double step) {
  std::vector<Leaf> leaves;
  collectLeaves(result, "result", leaves);
  if (leaves.size() != call.expected.size()) {
    return c10::str(
        "got ", leaves.size(), " values for ", call.expected.size());
  }
  for (size_t i = 0; i < leaves.size(); ++i) {
    const auto& expected = call.expected[i];
    if (outline(leaves[i]) != outline(expected)) {
      return c10::str("got ", outline(leaves[i]), " for ", outline(expected));
    }
    if (!expected.value.isTensor() || !expected.value.toTensor().numel()) {
      continue;
    }
    const auto got = leaves[i].value.toTensor().to(at::kCPU, at::kDouble);
    const auto want = expected.value.toTensor().to(at::kCPU, at::kDouble);
    const auto largest = want.abs().max().item<double>();
    double allowed = 0;
    if (expected.value.toTensor().is_floating_point()) {
      // One step, dequantized in float32, can be a shade more than `step`.
      allowed = step > 0 ? 1.001 * step : relative * largest;
    }
    const auto error = (got - want).abs();
    if (!error.le(allowed).all().item<bool>()) {
      return c10::str(
          outline(expected),
          " is off by ",
          error.max().item<double>(),
          " where ",
          allowed,
          " is allowed");
    }
  }
  return {};
}

} // namespace suite
