#include <torch/csrc/jit/compat/core/load_context.h>

#include <torch/csrc/jit/compat/support/settings.h>
#include <torch/csrc/jit/compat/support/text.h>
#include <torch/csrc/jit/compat/tables/dtypes.h>
#include <torch/csrc/jit/compat/tables/tables.h>

#include <cstdlib>
#include <mutex>
#include <unordered_map>

namespace torch {
namespace jit {
namespace compat {
namespace {

constexpr char kTagStart[] = "\n# libtorch-compat ";
constexpr char kFasterMark[] = " faster ";
constexpr size_t kLongestTag = 64;

thread_local Inspection* current_inspection = nullptr;

struct LiveContexts {
  std::mutex mutex;
  uint64_t next_id = 1;
  std::unordered_map<uint64_t, std::weak_ptr<LoadContext>> by_id;
};

LiveContexts& liveContexts() {
  static auto& instance = *new LiveContexts;
  return instance;
}

// The one that ends at `end`. Text without a tag is older than any runtime.
Release releaseInTag(const std::string& tail, size_t end) {
  Release release = {0, 0};
  if (tail.rfind(kTagStart) != std::string::npos) {
    const size_t start = tail.rfind(' ', end - 1) + 1;
    parseRelease(tail.substr(start, end - start), release);
  }
  return release;
}

int64_t numberOfDtype(const std::string& name) {
  const Dtype* dtype = findDtype(name);
  TORCH_CHECK(dtype != nullptr, kMessagePrefix, "there is no dtype ", name);
  return dtype->number;
}

LoadOptions optionsOfThisThread() {
  LoadOptions options;
  Release stated{};
  if (statedExporter(stated)) {
    options.stated_exporter = stated;
  }
  if (current_inspection == nullptr) {
    return options;
  }
  options.is_inspected = true;
  options.keep_going = current_inspection->keep_going;
  if (const ConvertOptions* conversion = current_inspection->conversion) {
    options.for_later_releases = true;
    if (!conversion->dtype.empty()) {
      options.dtype_change = LoadOptions::DtypeChange{
          fmap(conversion->old_dtypes, numberOfDtype),
          numberOfDtype(conversion->dtype),
          !startsWith(conversion->device, "cuda")};
    }
  }
  return options;
}

Finding::Action actionFor(Finding::Kind kind) {
  switch (kind) {
    case Finding::Kind::MissingFeature:
    case Finding::Kind::EdgeCase:
    case Finding::Kind::SparseTensor:
      return Finding::Action::Backported;
    case Finding::Kind::ChangedMeaning:
      return Finding::Action::ChangedMeaning;
    case Finding::Kind::AmbiguousMeaning:
      return Finding::Action::AmbiguousMeaning;
    case Finding::Kind::NoBackport:
      return Finding::Action::RaisesIfReached;
    case Finding::Kind::MissingLibrary:
      return Finding::Action::NeedsLibrary;
    case Finding::Kind::MissingWeights:
    case Finding::Kind::Unloadable:
      break;
  }
  return Finding::Action::Refused;
}

} // namespace

Inspection::Inspection() : outer_(current_inspection) {
  current_inspection = this;
}

Inspection::~Inspection() {
  current_inspection = outer_;
}

Inspection* Inspection::current() {
  return current_inspection;
}

LoadContext::LoadContext(
    bool is_backport,
    LoadOptions options,
    Passes backport_passes)
    : options(std::move(options)),
      backport_passes(backport_passes),
      is_backport_(is_backport) {}

LoadContext::~LoadContext() {
  const std::lock_guard<std::mutex> lock(liveContexts().mutex);
  liveContexts().by_id.erase(id_);
}

std::shared_ptr<LoadContext> LoadContext::create(
    bool is_backport,
    LoadOptions options,
    Passes backport_passes) {
  std::shared_ptr<LoadContext> context(
      new LoadContext(is_backport, std::move(options), backport_passes));
  const std::lock_guard<std::mutex> lock(liveContexts().mutex);
  context->id_ = liveContexts().next_id++;
  liveContexts().by_id[context->id_] = context;
  return context;
}

std::shared_ptr<LoadContext> LoadContext::forArchive(Passes backport_passes) {
  return create(false, optionsOfThisThread(), backport_passes);
}

std::shared_ptr<LoadContext> LoadContext::forBackport(
    bool for_later_releases,
    Passes backport_passes) {
  LoadOptions options;
  options.for_later_releases = for_later_releases;
  return create(true, std::move(options), backport_passes);
}

std::shared_ptr<LoadContext> LoadContext::forUsersBackport(
    const LoadContext& caller) {
  LoadOptions options;
  options.for_later_releases = caller.options.for_later_releases;
  auto context = create(false, std::move(options), caller.backport_passes);
  parseRelease(newestRelease(), context->report.oldest_exporter);
  context->users_backports = caller.users_backports;
  context->has_low_precision = caller.has_low_precision;
  return context;
}

std::shared_ptr<LoadContext> LoadContext::of(const SourceRange& range) {
  const std::string tail = endOfSource(range, kLongestTag);
  const size_t start = tail.rfind(kTagStart);
  if (start == std::string::npos) {
    return nullptr;
  }
  const uint64_t id =
      std::strtoull(tail.c_str() + start + sizeof(kTagStart) - 1, nullptr, 10);
  const std::lock_guard<std::mutex> lock(liveContexts().mutex);
  const auto found = liveContexts().by_id.find(id);
  return found == liveContexts().by_id.end() ? nullptr : found->second.lock();
}

std::string LoadContext::tag() const {
  const bool needs_passes =
      is_pt2 || (has_autocast && traits.asks_about_autocast);
  const Release newest = needs_passes ? kFutureRelease : report.newest_exporter;
  // An archive that may be the runtime's own must round as it does on stock.
  const bool takes_faster_forms = isNewer() && !options.is_inspected;
  return kTagStart + std::to_string(id_) +
      (takes_faster_forms ? kFasterMark : " ") + report.oldest_exporter.str() +
      " " + newest.str() + "\n";
}

bool takesFasterForms(const SourceRange& range) {
  return contains(endOfSource(range, kLongestTag), kFasterMark);
}

bool mayBeNewerCode(const SourceRange& range) {
  const std::string tail = endOfSource(range, kLongestTag);
  return kRuntime < releaseInTag(tail, tail.size() - 1);
}

Release oldestExporterOf(const SourceRange& range) {
  const std::string tail = endOfSource(range, kLongestTag);
  return releaseInTag(tail, tail.rfind(' '));
}

bool LoadContext::wantsPlaces() const {
  return options.is_inspected || (!is_backport_ && isLogging());
}

void LoadContext::note(
    Finding::Kind kind,
    std::string subject,
    std::string detail,
    const SourceRange& range) {
  note(
      kind,
      std::move(subject),
      std::move(detail),
      wantsPlaces() ? archivePlace(range) : "",
      wantsPlaces() ? exporterPlace(range) : "");
}

void LoadContext::note(
    Finding::Kind kind,
    std::string subject,
    std::string detail,
    std::string archive_place,
    std::string source_place) {
  if (outlining != nullptr) {
    outlining->findings.push_back({kind, {}, subject, detail, "", ""});
  }
  if (!noted_.insert(subject + detail + archive_place).second) {
    return;
  }
  const std::string place = archive_place.empty() ? "" : " at " + archive_place;
  log(subject + (is_backport_ ? " inside a backport" : place) + ": " + detail);
  report.findings.push_back(
      {kind,
       actionFor(kind),
       std::move(subject),
       std::move(detail),
       std::move(archive_place),
       std::move(source_place)});
}

TensorFacts LoadContext::factsOf(const Value* tensor) const {
  return specialized && specialized->tensors.count(tensor) > 0
      ? specialized->tensors.at(tensor)
      : TensorFacts();
}

Inspection* LoadContext::inspection() const {
  return options.is_inspected ? current_inspection : nullptr;
}

void LoadContext::recordWasRead(
    const std::string& name,
    const void* data,
    size_t size) {
  if (inspection() != nullptr && inspection()->on_record) {
    inspection()->on_record(name, data, size);
  }
}

std::string LoadContext::finish() {
  if (inspection() != nullptr) {
    inspection()->report = report;
    return "";
  }
  std::set<std::string> raising;
  for (const Finding& finding : report.findings) {
    if (finding.kind == Finding::Kind::NoBackport ||
        finding.kind == Finding::Kind::MissingLibrary) {
      raising.insert(finding.subject);
    }
  }
  return raising.empty()
      ? ""
      : "this LibTorch cannot do " + join({raising.begin(), raising.end()}) +
          ". The model raises an error if it gets there; often it never does. "
          "`torch-compat check` shows the places.";
}

} // namespace compat
} // namespace jit
} // namespace torch
