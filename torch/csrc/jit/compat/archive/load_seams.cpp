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

using Unit = std::shared_ptr<CompilationUnit>;
using Device = c10::optional<c10::Device>;

Module (*stock_load_adapter)(AdapterPointer, Device, ExtraFilesMap&);
Module (*stock_import_stream)(Unit, std::istream&, Device, ExtraFilesMap&);
Module (*stock_import_path)(Unit, const std::string&, Device, ExtraFilesMap&);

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
  const auto identity = std::string(start) == "PK"
      ? c10::nullopt
      : c10::make_optional(identify(bytes));
  return loadOrIdentify(
      [&] {
        return stock_load_adapter(std::move(adapter), device, extra_files);
      },
      [&] { return identity; });
}

Module importStream(
    Unit unit,
    std::istream& in,
    Device device,
    ExtraFilesMap& extra_files) {
  const bool readable = in.good();
  return loadOrIdentify(
      [&] {
        return stock_import_stream(std::move(unit), in, device, extra_files);
      },
      [&]() -> c10::optional<Identity> {
        if (!readable) {
          return c10::nullopt;
        }
        in.clear();
        return identify(bytesOf(caffe2::serialize::IStreamAdapter(&in)));
      });
}

Module importPath(
    Unit unit,
    const std::string& path,
    Device device,
    ExtraFilesMap& extra_files) {
  return loadOrIdentify(
      [&] {
        return stock_import_path(std::move(unit), path, device, extra_files);
      },
      [&] { return identifyPath(path); });
}

// Each name goes as far as the extra files, which tell it from its overloads.
constexpr const char* kLoadAdapter = runtimeBefore(8)
    ? "_ZN5torch3jit4loadESt10unique_"
      "ptrIN6caffe29serialize20ReadAdapterInterfaceESt14default_deleteIS4_"
      "EEN3c108optionalINS8_6DeviceEEER"
    : "_ZN5torch3jit4loadESt10shared_"
      "ptrIN6caffe29serialize20ReadAdapterInterfaceEEN3c108optionalINS6_"
      "6DeviceEEER";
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
  if (!runtimeBefore(12)) {
    seams.push_back(seam(kImportStream, importStream, stock_import_stream));
    seams.push_back(seam(kImportPath, importPath, stock_import_path));
  }
}

} // namespace compat
} // namespace jit
} // namespace torch
