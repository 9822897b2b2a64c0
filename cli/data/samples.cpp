#include <cli/data/samples.h>

#include <cli/system/files.h>
#include <torch/csrc/jit/compat/pt2/saved_values.h>

#include <fstream>

namespace torch_compat {

namespace {

namespace pt2 = compat::pt2;

// bfloat16 is the upper half of float32, which NumPy has.
Array arrayOf(const pt2::Package& package, const pt2::StoredTensor& tensor) {
  const bool upcasts = tensor.dtype->number == compat::kBFloat16;
  Array array{
      numPyDtype(upcasts ? "float32" : tensor.dtype->name), tensor.sizes, ""};
  int64_t total = 0;
  if (array.dtype == nullptr || !countBytes(array.shape, *array.dtype, total)) {
    throw pt2::Unsupported("a sample input cannot be an array");
  }
  const std::string storage = package.read(tensor.storage);
  const auto size = static_cast<int64_t>(tensor.dtype->size);
  for (int64_t i = 0; static_cast<int64_t>(array.bytes.size()) < total; ++i) {
    int64_t offset = tensor.offset;
    int64_t rest = i;
    for (size_t dim = tensor.sizes.size(); dim-- > 0;) {
      offset += rest % tensor.sizes[dim] * tensor.strides[dim];
      rest /= tensor.sizes[dim];
    }
    array.bytes.append(upcasts ? 2 : 0, '\0')
        .append(storage, offset * size, size);
  }
  return array;
}

Input inputOf(const pt2::Package& package, const pt2::SavedValue& saved) {
  Input input;
  input.name = saved.key;
  input.text = saved.type == pt2::Type::None ? "None" : saved.text;
  if (saved.type == pt2::Type::Tensor) {
    input.kind = Input::Kind::File;
    input.text = "sample";
    input.array = arrayOf(package, saved.tensor);
    input.cast =
        saved.tensor.dtype->number == compat::kBFloat16 ? "bfloat16" : "";
  } else if (saved.type == pt2::Type::String) {
    input.kind = Input::Kind::String;
  } else if (saved.type == pt2::Type::List) {
    input.kind = saved.has_keys ? Input::Kind::Dict : Input::Kind::List;
    input.text = "samples";
    input.is_tuple = saved.is_tuple;
    for (const pt2::SavedValue& item : saved.items) {
      input.items.push_back(inputOf(package, item));
    }
  }
  return input;
}

} // namespace

std::vector<Input> sampleInputs(const std::string& model) {
  const compat::Identity identity = compat::identifyPath(model);
  std::vector<Input> inputs;
  if (identity.kind != compat::FileKind::ExportedProgram) {
    return inputs;
  }
  std::ifstream file(model, std::ios::binary);
  const compat::ByteSource source = compat::streamSource(file, fileSize(model));
  try {
    const pt2::Package package(identity, source, nullptr);
    const compat::ZipEntry* record = package.samples();
    if (record == nullptr || record->method != compat::kZipStored) {
      return inputs;
    }
    // The positional ones and those with keywords, in the order of `forward`.
    for (const auto& group : pt2::readSaved(package, *record).items) {
      for (const pt2::SavedValue& argument : group.items) {
        inputs.push_back(inputOf(package, argument));
        inputs.back().name.clear();
      }
    }
  } catch (const std::runtime_error&) {
    inputs.clear();
  }
  return inputs;
}

} // namespace torch_compat
