#include <torch/csrc/jit/compat/loader/failed_loads.h>

#include <torch/csrc/jit/compat/loader/readers.h>
#include <torch/csrc/jit/compat/support/settings.h>
#include <torch/csrc/jit/compat/support/text.h>

#include <caffe2/serialize/istream_adapter.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

template <typename Identify>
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

} // namespace

Module loadOrExplain(const AdapterPointer& adapter, const Load& load) {
  // Beforehand, as the load uses the adapter up. A zip file gets to the reader.
  const ByteSource bytes = bytesOf(*adapter);
  char start[3] = {};
  bytes.read(0, start, 2);
  auto identity = std::string(start) == "PK"
      ? c10::nullopt
      : c10::make_optional(identify(bytes));
  return loadOrIdentify(load, [&] { return std::move(identity); });
}

Module loadOrExplain(std::istream& in, const Load& load) {
  const bool readable = in.good();
  return loadOrIdentify(load, [&]() -> c10::optional<Identity> {
    if (!readable) {
      return c10::nullopt;
    }
    in.clear();
    return identify(bytesOf(caffe2::serialize::IStreamAdapter(&in)));
  });
}

Module loadOrExplain(const std::string& path, const Load& load) {
  return loadOrIdentify(load, [&] { return identifyPath(path); });
}

} // namespace compat
} // namespace jit
} // namespace torch
