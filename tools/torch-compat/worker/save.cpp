#include <tools/torch-compat/system/files.h>
#include <tools/torch-compat/system/text.h>
#include <tools/torch-compat/worker/model.h>
#include <torch/csrc/jit/compat/elf/rebind.h>

#include <fcntl.h>

#include <cerrno>
#include <ostream>

namespace torch_compat {
namespace {

// Keeps a write error to itself. If the runtime's zip writer heard of one, it
// would throw from its destructor.
class ForgivingFile : public std::streambuf {
 public:
  explicit ForgivingFile(const std::string& path)
      : file_(open(path.c_str(), O_WRONLY | O_CLOEXEC)),
        error_(file_.get() < 0 ? errno : 0) {}

  int error() const {
    return error_;
  }

 private:
  std::streamsize xsputn(const char* data, std::streamsize size) override {
    if (error_ == 0) {
      error_ = writeAll(file_.get(), data, size);
    }
    return size;
  }

  Descriptor file_;
  int error_;
};

DeviceTags* tags_of_save = nullptr;
void (*stock_write_record)(
    void* writer,
    const std::string& name,
    const void* data,
    size_t size,
    bool compress) = nullptr;

// Stands in for PyTorchStreamWriter::writeRecord.
void writeRecord(
    void* writer,
    const std::string& name,
    const void* data,
    size_t size,
    bool compress) {
  if (tags_of_save->needsRestoring(name)) {
    const std::string pickle =
        tags_of_save->restore(name, static_cast<const char*>(data), size);
    stock_write_record(writer, name, pickle.data(), pickle.size(), compress);
  } else {
    tags_of_save->recordWritten(name, data, size);
    stock_write_record(writer, name, data, size, compress);
  }
}

[[noreturn]] void failToKeepDevices(const std::string& reason) {
  throw Failure(
      "the devices of the model's tensors would be lost: " + reason +
      ". Export the model from the CPU, or use the drop-in with the original.");
}

void keepDevices(DeviceTags& tags) {
  tags_of_save = &tags;
  const compat::Seam seam = {
      "_ZN6caffe29serialize19PyTorchStreamWriter11writeRecordE",
      reinterpret_cast<void*>(&writeRecord),
      reinterpret_cast<void**>(&stock_write_record)};
  std::string problem;
  if (compat::rebind({seam}, problem) != compat::RebindResult::Done) {
    failToKeepDevices(problem);
  }
}

// Saving would turn the calls into errors for good, library or not.
void requireLibraries(const compat::Report& report) {
  for (const compat::Finding& finding : report.findings) {
    if (finding.action == compat::Finding::Action::NeedsLibrary) {
      throw Failure(
          "the model calls " + finding.subject +
          ", which comes from a library that is not loaded."
          " Name that library with --load-library.");
    }
  }
}

} // namespace

void saveModel(Model& model, const Request& request, Reply& reply) {
  requireLibraries(reply.report);
  if (model.tags.needsRestoring("data.pkl")) {
    keepDevices(model.tags);
  }
  ForgivingFile file(request.destination);
  std::ostream stream(&file);
  if (file.error() == 0) {
    model.module.save(stream, model.extra_files);
  }
  reply.write_error = file.error();
  if (reply.write_error == 0 && !model.tags.problem().empty()) {
    failToKeepDevices(model.tags.problem());
  }
}

} // namespace torch_compat
