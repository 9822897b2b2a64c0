#include <torch/csrc/jit/compat/archive/readers.h>

#include <torch/csrc/jit/compat/settings.h>

#include <c10/core/CPUAllocator.h>

#include <sys/stat.h>

#include <cstring>
#include <mutex>
#include <unordered_map>

namespace torch {
namespace jit {
namespace compat {
namespace {

struct OpenArchives {
  std::mutex mutex;
  std::unordered_map<const Reader*, std::shared_ptr<Archive>> by_reader;
};

OpenArchives& openArchives() {
  static auto& instance = *new OpenArchives;
  return instance;
}

// Returns the archive that the reader had before.
std::shared_ptr<Archive> exchangeArchive(
    const Reader* reader,
    std::shared_ptr<Archive> archive) {
  const std::lock_guard<std::mutex> lock(openArchives().mutex);
  auto& archives = openArchives().by_reader;
  archive.swap(archives[reader]);
  if (!archives[reader]) {
    archives.erase(reader);
  }
  return archive;
}

Record getForeignRecord(
    Reader* reader,
    const std::string& name,
    const std::function<Record()>& get_stored) {
  try {
    return get_stored();
  } catch (const c10::Error& error) {
    if (name == "constants.pkl") {
      throwIdentity(identify(bytesOf(*reader)), &error);
    }
    throw;
  }
}

} // namespace

void openFile(
    caffe2::serialize::FileAdapter* adapter,
    const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) {
    throwIdentity(identifyPath(path));
  }
  stock.open_file(adapter, path);
}

void initReader(Reader* reader) {
  const Identity identity = identify(bytesOf(*reader));
  std::shared_ptr<Archive> archive;
  // The format with model.json, from before 1.3, has an importer of its own.
  if (identity.loadable && !identity.find("model.json")) {
    archive = std::make_shared<Archive>(
        identity, bytesOf(*reader), [reader](const std::string& name) {
          const Record record = stock.get_record(reader, name);
          return std::string(
              static_cast<const char*>(std::get<0>(record).get()),
              std::get<1>(record));
        });
  }
  exchangeArchive(reader, archive);
  try {
    stock.init_reader(reader);
  } catch (...) {
    // No destructor will run for this reader.
    exchangeArchive(reader, nullptr);
    if (archive) {
      archive->finish();
      throw;
    }
    try {
      throw;
    } catch (const c10::Error& error) {
      throwIdentity(identity, &error);
    }
  }
}

bool hasRecord(Reader* reader, const std::string& name) {
  if (archiveOf(reader)) {
    return Archive::isVersionRecord(name) ||
        stock.has_record(reader, storedName(name));
  }
  const bool found = stock.has_record(reader, name);
  // Only a load of TorchScript asks for this, and it does so first.
  if (!found && name == "model.json") {
    const Identity identity = identify(bytesOf(*reader));
    if (identity.find("constants.pkl") && identity.kind != FileKind::Package) {
      throwIdentity(identity);
    }
  }
  return found;
}

Record getRecord(
    Reader* reader,
    const std::string& name,
    const std::function<Record()>& get_stored) {
  const auto archive = archiveOf(reader);
  if (!archive) {
    return getForeignRecord(reader, name, get_stored);
  }
  // The first record to be read, just after the reader has guessed the root.
  if (Archive::isVersionRecord(name)) {
    setRoot(*reader, archive->root());
  }

  Record record;
  std::string translated;
  if (archive->translate(name, translated)) {
    record = Record(
        c10::GetCPUAllocator()->allocate(translated.size()), translated.size());
    std::memcpy(
        std::get<0>(record).get(), translated.data(), translated.size());
  } else {
    record = get_stored();
  }
  const Inspection* inspection = Inspection::current();
  if (inspection != nullptr && inspection->on_record) {
    inspection->on_record(name, std::get<0>(record).get(), std::get<1>(record));
  }
  return record;
}

void destroyReader(Reader* reader) {
  const auto archive = exchangeArchive(reader, nullptr);
  stock.destroy_reader(reader);
  if (archive) {
    try {
      archive->finish();
    } catch (const std::exception& error) {
      printLine(
          error.what()); // From a warning handler, and we are in a destructor.
    }
  }
}

std::shared_ptr<Archive> archiveOf(const Reader* reader) {
  const std::lock_guard<std::mutex> lock(openArchives().mutex);
  const auto found = openArchives().by_reader.find(reader);
  return found == openArchives().by_reader.end() ? nullptr : found->second;
}

void throwIdentity(const Identity& identity, const c10::Error* cause) {
  std::string message = kMessagePrefix + identity.message();
  if (cause != nullptr) {
    message +=
        std::string("\nLibTorch says: ") + cause->what_without_backtrace();
  }
  throw c10::Error(message, {});
}

} // namespace compat
} // namespace jit
} // namespace torch
