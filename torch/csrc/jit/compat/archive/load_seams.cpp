// Some releases look at a file's first bytes, and give up before there is a zip
// reader whose seams could say what the file is.

#include <torch/csrc/jit/compat/archive/reader_seams.h>
#include <torch/csrc/jit/compat/seams.h>
#include <torch/csrc/jit/compat/settings.h>
#include <torch/csrc/jit/compat/source/text.h>

#include <caffe2/serialize/istream_adapter.h>
#include <torch/csrc/jit/api/module.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

using Device = c10::optional<c10::Device>;

Module (*stock_load_adapter)(AdapterPointer, Device, ExtraFilesMap&);

template <typename Load, typename Identify>
Module loadOrIdentify(const Load& load, const Identify& identify_file) {
  try {
    return load();
  } catch (const c10::Error& error) {
    if (!contains(error.what_without_backtrace(), kMessagePrefix)) {
      const c10::optional<Identity> identity = identify_file();
      if (identity && !identity->loadable) {
        throwIdentity(*identity, &error);
      }
    }
    throw;
  }
}

Module loadAdapter(
    AdapterPointer adapter,
    Device device,
    ExtraFilesMap& extra_files) {
  // Beforehand, as the load uses the adapter up. A zip file gets to the reader.
  const ByteSource bytes = bytesOf(*adapter);
  char start[3] = {};
  bytes.read(0, start, 2);
  auto identity = std::string(start) == "PK"
      ? c10::nullopt
      : c10::make_optional(identify(bytes));
  return loadOrIdentify(
      [&] {
        return stock_load_adapter(std::move(adapter), device, extra_files);
      },
      [&] { return std::move(identity); });
}

// 1.12 looks in `load`. 1.13 looks in `import_ir_module`, which takes a
// compilation unit first.
template <typename... Unit>
struct Entry {
  template <typename Input>
  static auto& stock() {
    static Module (*function)(Unit..., Input, Device, ExtraFilesMap&);
    return function;
  }

  static Module fromStream(
      Unit... unit,
      std::istream& in,
      Device device,
      ExtraFilesMap& extra_files) {
    const bool readable = in.good();
    return loadOrIdentify(
        [&] {
          return stock<std::istream&>()(unit..., in, device, extra_files);
        },
        [&]() -> c10::optional<Identity> {
          if (!readable) {
            return c10::nullopt;
          }
          in.clear();
          return identify(bytesOf(caffe2::serialize::IStreamAdapter(&in)));
        });
  }

  static Module fromPath(
      Unit... unit,
      const std::string& path,
      Device device,
      ExtraFilesMap& extra_files) {
    return loadOrIdentify(
        [&] {
          return stock<const std::string&>()(
              unit..., path, device, extra_files);
        },
        [&] { return identifyPath(path); });
  }

  static void add(
      const char* stream_name,
      const char* path_name,
      std::vector<Seam>& seams) {
    seams.push_back(seam(stream_name, fromStream, stock<std::istream&>()));
    seams.push_back(seam(path_name, fromPath, stock<const std::string&>()));
  }
};

// Each name goes as far as the extra files, which tell it from its overloads.
constexpr const char* kLoadAdapter = runtimeBefore(8)
    ? "_ZN5torch3jit4loadESt10unique_"
      "ptrIN6caffe29serialize20ReadAdapterInterfaceESt14default_deleteIS4_"
      "EEN3c108optionalINS8_6DeviceEEER"
    : "_ZN5torch3jit4loadESt10shared_"
      "ptrIN6caffe29serialize20ReadAdapterInterfaceEEN3c108optionalINS6_"
      "6DeviceEEER";
constexpr const char* kLoadStream =
    "_ZN5torch3jit4loadERSiN3c108optionalINS2_6DeviceEEER";
constexpr const char* kLoadPath = _GLIBCXX_USE_CXX11_ABI
    ? "_ZN5torch3jit4loadERKNSt7__cxx1112basic_stringIcSt11char_"
      "traitsIcESaIcEEEN3c108optionalINS9_6DeviceEEER"
    : "_ZN5torch3jit4loadERKSsN3c108optionalINS3_6DeviceEEER";
constexpr const char* kImportStream =
    "_ZN5torch3jit16import_ir_moduleESt10shared_ptrINS0_"
    "15CompilationUnitEERSiN3c108optionalINS5_6DeviceEEER";
constexpr const char* kImportPath = _GLIBCXX_USE_CXX11_ABI
    ? "_ZN5torch3jit16import_ir_moduleESt10shared_ptrINS0_"
      "15CompilationUnitEERKNSt7__cxx1112basic_stringIcSt11char_"
      "traitsIcESaIcEEEN3c108optionalINSC_6DeviceEEER"
    : "_ZN5torch3jit16import_ir_moduleESt10shared_ptrINS0_"
      "15CompilationUnitEERKSsN3c108optionalINS6_6DeviceEEER";

} // namespace

void addLoadSeams(std::vector<Seam>& seams) {
  seams.push_back(seam(kLoadAdapter, loadAdapter, stock_load_adapter));
  if (kRuntime == Release{1, 12}) {
    Entry<>::add(kLoadStream, kLoadPath, seams);
  } else if (kRuntime == Release{1, 13}) {
    Entry<std::shared_ptr<CompilationUnit>>::add(
        kImportStream, kImportPath, seams);
  }
}

} // namespace compat
} // namespace jit
} // namespace torch
