#include <torch/csrc/jit/compat/loader/pickled_values.h>

#include <torch/csrc/jit/compat/loader/readers.h>
#include <torch/csrc/jit/compat/loader/stored_tensors.h>
#include <torch/csrc/jit/compat/loader/type_names.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <ATen/Functions.h>

#include <sstream>

namespace torch {
namespace jit {
namespace compat {
namespace {

// From ("2", [settings, weight], [bias]), where the settings are the number of
// dimensions, then stride, padding, dilation and output padding for each, then
// groups and a flag for transposition. To (weight, bias, strides, paddings,
// dilations, groups), with a tensor for each number.
IValue oldConvolutionState(const std::vector<IValue>& state) {
  const std::vector<IValue> tensors = elementsOf(state.at(1));
  const at::Tensor settings = tensors.at(0).toTensor().to(at::kLong);
  const int64_t dimensions = settings[0].item<int64_t>();
  TORCH_CHECK(
      settings[-1].item<int64_t>() == 0,
      "libtorch-compat: LibTorch 1.6 has no quantized transposed convolution.");

  std::vector<IValue> old = {tensors.at(1), elementsOf(state.at(2)).at(0)};
  for (int64_t setting = 0; setting < 3; ++setting) {
    old.emplace_back(
        settings.narrow(0, 1 + setting * dimensions, dimensions).split(1));
  }
  old.emplace_back(settings.narrow(0, 1 + 4 * dimensions, 1));
  return c10::ivalue::Tuple::create(std::move(old));
}

bool isNewConvolutionState(const at::StrongTypePtr& type, const IValue& state) {
  return state.isTuple() &&
      startsWith(
             type.type_->annotation_str(),
             "__torch__.torch.classes.quantized.Conv") &&
      elementsOf(state).at(0).isString();
}

// An exporter puts any value that holds a string outside ASCII among the
// constants. The lexer of 1.6 takes those bytes as they are.
std::string literalOf(const IValue& constant) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  constant.repr(out, [](std::ostream& stream, const IValue& value) {
    TORCH_CHECK(
        !value.isTensor(),
        "libtorch-compat: the model has a container of tensors among its "
        "constants, which LibTorch 1.6 cannot hold. Export it without "
        "torch.jit.freeze.");
    if (value.isString()) {
      stream << quote(value.toStringRef());
    }
    return value.isString();
  });
  return out.str();
}

IValue inlineConstants(const IValue& constants, Archive& archive) {
  std::vector<IValue> table = elementsOf(constants);
  for (size_t i = 0; i < table.size(); ++i) {
    if (!table[i].isTensor()) {
      archive.inlineConstant(i, literalOf(table[i]));
      table[i] = at::empty({0});
    }
  }
  return c10::ivalue::Tuple::create(std::move(table));
}

} // namespace

IValue readPickle(
    const std::string& name,
    const c10::optional<ObjLoader>& loader,
    const Reader& reader,
    const std::function<IValue(c10::optional<ObjLoader>)>& read) {
  const auto archive = archiveOf(&reader);
  if (!archive || !loader) {
    return read(loader);
  }
  const AllowAnyInClasses unions;
  TensorAssembler assembler;
  const auto assemble = [&](const IValue& value) {
    return archive->hasTensorsInParts() ? assembler.assemble(value) : value;
  };
  const IValue value =
      assemble(read(ObjLoader([&](const at::StrongTypePtr& type, IValue state) {
        if (runtimeLacks(kObjectConstantsSince) && name == "constants") {
          archive->refuse(
              "object among the constants",
              "the model has an object of " + type.type_->annotation_str() +
                  " among its constants, which LibTorch " + kRuntime.str() +
                  " cannot hold. Export it without torch.jit.freeze.");
        }
        state = assemble(state);
        if (runtimeLacks(kConvolutionStateSince) &&
            isNewConvolutionState(type, state)) {
          archive->context().note(
              Finding::Kind::MissingFeature,
              "quantized convolution state",
              "Rearranged as 1.6 stores it.");
          state = oldConvolutionState(elementsOf(state));
        }
        return (*loader)(type, std::move(state));
      })));
  return runtimeLacks(kValueConstantsSince) && name == "constants"
      ? inlineConstants(value, *archive)
      : value;
}

} // namespace compat
} // namespace jit
} // namespace torch
