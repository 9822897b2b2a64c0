#include <torch/csrc/jit/compat/loader/pt2_file.h>

#include <torch/csrc/jit/compat/loader/overlay_adapter.h>
#include <torch/csrc/jit/compat/loader/readers.h>
#include <torch/csrc/jit/compat/passes/passes.h>
#include <torch/csrc/jit/compat/pt2/translate.h>
#include <torch/csrc/jit/compat/support/settings.h>
#include <torch/csrc/jit/compat/support/text.h>

namespace torch {
namespace jit {
namespace compat {
namespace {

[[noreturn]] void refuseProgram(const std::string& why) {
  const auto context = LoadContext::forArchive(runPasses);
  context->note(Finding::Kind::Unloadable, "torch.export program", why);
  context->finish();
  throw c10::Error(kMessagePrefix + why, {});
}

} // namespace

Pt2File::Pt2File(Identity identity, Reader& reader)
    : identity_(std::move(identity)),
      reader_(reader),
      original_(bytesOf(reader)) {
  // The load takes this number for that of the translation.
  const std::string version =
      std::to_string(std::min(kNewestKnownFormat, kRuntimeFormat));
  ZipOverlay overlay(original_);
  overlay.add("model/version", version);
  for (const ZipEntry& record : identity_.records) {
    if (!Archive::isVersionRecord(record.name)) {
      overlay.add("model/" + record.name, record);
    }
  }
  AdapterPointer& adapter = adapterIn(reader);
  adapter = adapterFor(overlay, std::move(adapter));
}

void Pt2File::translate() {
  const auto inflate = [this](const ZipEntry& record) {
    return storedRecord(&reader_, record.name);
  };
  ZipOverlay overlay(original_);
  try {
    const pt2::Package package(identity_, original_, inflate);
    for (const auto& record : pt2::translate(package)) {
      if (record.second.held) {
        overlay.add("model/" + record.first, *record.second.held);
      } else {
        overlay.add("model/" + record.first, record.second.record);
      }
    }
  } catch (const pt2::Unsupported& error) {
    refuseProgram(error.what());
  } catch (const LimitError& error) {
    refuseProgram(
        std::string("the .pt2 is beyond a limit: ") + error.what() + ".");
  } catch (const FormatError& error) {
    refuseProgram(
        std::string("the .pt2 is damaged: ") + error.what() +
        ". Fetch or copy the file again.");
  }
  for (const ZipEntry& record : identity_.records) {
    if (startsWith(record.name, "extra/")) {
      overlay.add("model/" + record.name, record);
    }
  }
  // Only the runtime's own calls of the destructor come to our hook.
  translation_.reset(
      new Reader(adapterFor(overlay, nullptr)), [](Reader* reader) {
        destroyReader(reader);
        operator delete(reader);
      });
}

} // namespace compat
} // namespace jit
} // namespace torch
