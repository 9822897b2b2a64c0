#include <tools/torch-compat/system/files.h>
#include <tools/torch-compat/system/text.h>
#include <tools/torch-compat/worker/later_releases.h>
#include <tools/torch-compat/worker/model.h>
#include <tools/torch-compat/worker/saved_code.h>
#include <torch/csrc/jit/compat/archive/exporter_bounds.h>
#include <torch/csrc/jit/compat/build_config.h>
#include <torch/csrc/jit/compat/elf/rebind.h>
#include <torch/csrc/jit/compat/format/identify.h>

#include <fcntl.h>
#include <unistd.h>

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

  // The command syncs too, but shows progress only while it waits for us.
  void flushToDisk() {
    if (error_ == 0 && fsync(file_.get()) != 0 && errno != EINVAL) {
      error_ = errno;
    }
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
  // Tells the drop-in that the exporter's meanings are written in already.
  if (name == "data.pkl") {
    const std::string version = compat::kLibTorchVersion;
    stock_write_record(
        writer, compat::kSavedByRecord, version.data(), version.size(), false);
  }
  if (tags_of_save->needsRestoring(name)) {
    const std::string pickle =
        tags_of_save->restore(name, static_cast<const char*>(data), size);
    stock_write_record(writer, name, pickle.data(), pickle.size(), compress);
  } else if (name == kStandInRecord + std::string(".debug_pkl")) {
    return; // Its places are those of another text.
  } else if (startsWith(name, "code/") && endsWith(name, ".py")) {
    std::string code(static_cast<const char*>(data), size);
    code = name == kStandInRecord ? withAllBranches(code) : code;
    mendSavedCode(code);
    stock_write_record(writer, name, code.data(), code.size(), compress);
  } else {
    tags_of_save->recordWritten(name, data, size);
    stock_write_record(writer, name, data, size, compress);
  }
}

void interceptRecords(DeviceTags& tags) {
  tags_of_save = &tags;
  const compat::Seam seam = {
      "_ZN6caffe29serialize19PyTorchStreamWriter11writeRecordE*",
      reinterpret_cast<void*>(&writeRecord),
      reinterpret_cast<void**>(&stock_write_record)};
  std::string problem;
  if (compat::rebind({seam}, problem) != compat::RebindResult::Done) {
    throw Failure("cannot follow how this LibTorch saves: " + problem);
  }
}

} // namespace

void saveModel(Model& model, const Request& request, Reply& reply) {
  for (const compat::Finding& finding : reply.report.findings) {
    if (finding.subject == compat::kSparseTensorSubject) {
      throw Failure(
          "the model holds a sparse tensor, which LibTorch cannot store before "
          "1.10. Use the drop-in with the original, or export the model with a "
          "dense tensor.");
    }
  }
  // The runtime writes names into the code as they are.
  for (const auto& attribute : model.module.named_attributes()) {
    if (attribute.name.find_first_of("\"\\\n") != std::string::npos) {
      throw Failure(
          "the name " + compat::excerpt(attribute.name) +
          " has a quotation mark, a backslash or a line break, which LibTorch "
          "cannot save. Use the drop-in with the original, or rename it.");
    }
  }
  callStandIns(model.module);
  prepareForPrinter(model.module);
  interceptRecords(model.tags);
  ForgivingFile file(request.destination);
  std::ostream stream(&file);
  if (file.error() == 0) {
    model.module.save(stream, model.extra_files);
    file.flushToDisk();
  }
  reply.write_error = file.error();
  const std::string problem = model.tags.problem();
  if (reply.write_error == 0 && !problem.empty()) {
    throw Failure(
        "the devices of the model's tensors would be lost: " + problem +
        ". Export the model from the CPU, or use the drop-in with the "
        "original.");
  }
}

} // namespace torch_compat
