#include <test/harness/recording.h>

#include <torch/csrc/jit/compat/tables/dtypes.h>

#include <ATen/core/jit_type.h>

#include <nlohmann/json.hpp>

#include <fstream>
#include <sstream>

namespace harness {
namespace {

using nlohmann::json;

using torch::jit::compat::findDtype;

at::ScalarType typeNamed(const std::string& name) {
  TORCH_CHECK(findDtype(name) != nullptr, "there is no dtype ", name);
  return static_cast<at::ScalarType>(findDtype(name)->number);
}

std::string nameOf(at::ScalarType type) {
  return findDtype(static_cast<int64_t>(type))->name;
}

struct Reader {
  std::ifstream blob;
  at::Device device;
  at::ScalarType float_type;

  at::Tensor tensor(const json& array) {
    const auto stored_as = typeNamed(array.at("stored_as"));
    const int64_t start = array.at("data").at(0);
    const int64_t length = array.at("data").at(1);
    const int64_t item_size = c10::elementSize(stored_as);
    const auto storage = at::empty({length / item_size}, stored_as);
    TORCH_CHECK(
        blob.seekg(start).read(static_cast<char*>(storage.data_ptr()), length),
        "model.bin is cut short");
    const auto type = typeNamed(array.at("dtype"));
    return storage.to(device, type == at::kFloat ? float_type : type)
        .as_strided(
            array.at("shape").get<std::vector<int64_t>>(),
            array.at("strides").get<std::vector<int64_t>>(),
            array.at("offset").get<int64_t>());
  }

  std::vector<c10::IValue> values(const json& items) {
    std::vector<c10::IValue> all;
    for (const auto& item : items) {
      all.push_back(value(item));
    }
    return all;
  }

  // The format has no element types, so a list takes that of its first item,
  // and a dict must hold tensors.
  c10::IValue value(const json& item) {
    if (item.is_null()) {
      return {};
    } else if (item.is_boolean()) {
      return item.get<bool>();
    } else if (item.is_number()) {
      return item.get<int64_t>();
    } else if (item.is_string()) {
      return item.get<std::string>();
    } else if (item.is_array()) {
      const std::vector<c10::IValue> items = values(item);
      c10::impl::GenericList list(
          items.empty() ? c10::TensorType::get()
                        : c10::unshapedType(items[0].type()));
      for (const auto& each : items) {
        list.push_back(each);
      }
      return list;
    } else if (item.contains("float")) {
      return std::stod(item["float"].get<std::string>());
    } else if (item.contains("tuple")) {
      return c10::ivalue::Tuple::create(values(item["tuple"]));
    } else if (item.contains("dict")) {
      c10::Dict<std::string, at::Tensor> dict;
      for (const auto& pair : item["dict"]) {
        dict.insert(pair[0].get<std::string>(), value(pair[1]).toTensor());
      }
      return dict;
    }
    return tensor(item.at("tensor"));
  }

  Call call(const json& fields) {
    TORCH_CHECK(
        fields.at("changed").at("dict").empty() &&
            fields.at("gradients").at("dict").empty(),
        "writes to inputs and their gradients are replayed only in Python");
    Call call{
        fields.at("name"),
        fields.at("method"),
        values(fields.at("inputs")),
        {}};
    for (const auto& pair : fields.at("outputs").at("dict")) {
      call.outputs.push_back({pair[0], value(pair[1])});
    }
    return call;
  }
};

void collectLeaves(
    const c10::IValue& value,
    const std::string& place,
    std::vector<Leaf>& leaves) {
  size_t index = 0;
  if (value.isTuple()) {
    for (const auto& item : value.toTuple()->elements()) {
      collectLeaves(item, c10::str(place, "[", index++, "]"), leaves);
    }
  } else if (value.isList()) {
    for (const auto& item : value.toListRef()) {
      collectLeaves(item, c10::str(place, "[", index++, "]"), leaves);
    }
  } else if (value.isGenericDict()) {
    for (const auto& item : value.toGenericDict()) {
      collectLeaves(
          item.value(), c10::str(place, "[", item.key(), "]"), leaves);
    }
  } else {
    leaves.push_back({place, value});
  }
}

json writeTensor(const at::Tensor& tensor, std::string& blob) {
  const auto type = tensor.scalar_type();
  const auto stored_as = type == at::kBFloat16 ? at::kFloat : type;
  const auto dense =
      at::empty(tensor.sizes(), stored_as).copy_(tensor.detach());
  const size_t start = blob.size();
  blob.append(static_cast<const char*>(dense.data_ptr()), dense.nbytes());
  return {
      {"dtype", nameOf(type)},
      {"shape", dense.sizes().vec()},
      {"strides", dense.strides().vec()},
      {"offset", 0},
      {"stored_as", nameOf(stored_as)},
      {"data", {start, dense.nbytes()}}};
}

json writeLeaf(const c10::IValue& value, std::string& blob) {
  if (value.isTensor()) {
    return {{"tensor", writeTensor(value.toTensor(), blob)}};
  } else if (value.isDouble()) {
    std::ostringstream text;
    text.precision(17);
    text << value.toDouble();
    return {{"float", text.str()}};
  } else if (value.isInt()) {
    return value.toInt();
  } else if (value.isBool()) {
    return value.toBool();
  } else if (value.isNone()) {
    return nullptr;
  }
  return c10::str(value);
}

} // namespace

Program readProgram(
    const std::string& folder,
    at::Device device,
    at::ScalarType float_type) {
  std::ifstream text(folder + "/model.json");
  Reader reader{
      std::ifstream(folder + "/model.bin", std::ios::binary),
      device,
      float_type};
  TORCH_CHECK(
      text && reader.blob,
      folder,
      " holds no exported case. Make it with test/exporters/export.");
  const json fields = json::parse(text).at(0);
  Program program{{}, fields.at("step"), fields.at("extra_files")};
  for (const auto& each : fields.at("cases")) {
    program.calls.push_back(reader.call(each));
  }
  TORCH_CHECK(!program.calls.empty(), "model.json has no calls");
  return program;
}

std::vector<Leaf> leavesOf(const c10::IValue& result) {
  std::vector<Leaf> leaves;
  collectLeaves(result, "result", leaves);
  return leaves;
}

json writeOutputs(const c10::IValue& result, std::string& blob) {
  json pairs = json::array();
  for (const auto& leaf : leavesOf(result)) {
    pairs.push_back(json::array({leaf.place, writeLeaf(leaf.value, blob)}));
  }
  return {{"dict", pairs}};
}

} // namespace harness
