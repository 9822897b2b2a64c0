#include <torch/csrc/jit/compat/origin.h>

#include <torch/csrc/jit/compat/settings.h>

#include <cstdlib>
#include <mutex>
#include <unordered_map>

namespace torch {
namespace jit {
namespace compat {
namespace {

constexpr char kTagStart[] = "\n# libtorch-compat ";

thread_local Inspection* current_inspection = nullptr;
thread_local const DtypeReplacement* current_replacement = nullptr;

struct Registry {
  std::mutex mutex;
  uint64_t next_id = 1;
  std::unordered_map<uint64_t, std::weak_ptr<Origin>> origins;
};

Registry& registry() {
  static auto& instance = *new Registry;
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

DtypeReplacement::DtypeReplacement() : outer_(current_replacement) {
  current_replacement = this;
}

DtypeReplacement::~DtypeReplacement() {
  current_replacement = outer_;
}

const DtypeReplacement* DtypeReplacement::current() {
  return current_replacement;
}

constexpr size_t Origin::kTagSize;

std::shared_ptr<Origin> Origin::create(Kind kind) {
  const std::lock_guard<std::mutex> lock(registry().mutex);
  auto origin = std::make_shared<Origin>(kind, registry().next_id++);
  registry().origins[origin->id_] = origin;
  return origin;
}

std::shared_ptr<Origin> Origin::ofText(const std::string& tail) {
  const size_t start = tail.rfind(kTagStart);
  if (start == std::string::npos) {
    return nullptr;
  }
  const uint64_t id =
      std::strtoull(tail.c_str() + start + sizeof(kTagStart) - 1, nullptr, 10);
  const std::lock_guard<std::mutex> lock(registry().mutex);
  const auto found = registry().origins.find(id);
  return found == registry().origins.end() ? nullptr : found->second.lock();
}

bool Origin::mayBeNewer(const std::string& tail, Release runtime) {
  return runtime < releaseInTag(tail, tail.size() - 1);
}

bool Origin::isNewer(const std::string& tail, Release runtime) {
  return runtime < releaseInTag(tail, tail.rfind(' '));
}

bool Origin::anyExists() {
  const std::lock_guard<std::mutex> lock(registry().mutex);
  return !registry().origins.empty();
}

Origin::Origin(Kind kind, uint64_t id)
    : kind_(kind),
      id_(id),
      inspected_(kind == Kind::Archive && current_inspection != nullptr),
      keep_going_(inspected_ && current_inspection->keep_going) {}

Origin::~Origin() {
  const std::lock_guard<std::mutex> lock(registry().mutex);
  registry().origins.erase(id_);
}

std::string Origin::tag() const {
  const Release newest =
      is_translated ? kFutureRelease : report.newest_exporter;
  return kTagStart + std::to_string(id_) + " " + report.oldest_exporter.str() +
      " " + newest.str() + "\n";
}

bool Origin::wantsPlaces() const {
  return inspected_ || (!isBackport() && mode() == Mode::Log);
}

void Origin::add(Finding finding) {
  if (!seen_.insert(finding.subject + finding.detail + finding.archive_place)
           .second) {
    return;
  }
  const std::string place =
      finding.archive_place.empty() ? "" : " at " + finding.archive_place;
  log(finding.subject + (isBackport() ? " inside a backport" : place) + ": " +
      finding.detail);
  report.findings.push_back(std::move(finding));
}

std::string Origin::subjects(Finding::Action action) const {
  std::set<std::string> names;
  for (const Finding& finding : report.findings) {
    if (finding.action == action) {
      names.insert(finding.subject);
    }
  }
  std::string list;
  for (const std::string& name : names) {
    list += (list.empty() ? "" : ", ") + name;
  }
  return list;
}

std::vector<std::string> Origin::finish() {
  if (inspected_ && current_inspection != nullptr) {
    current_inspection->report = report;
    return {};
  }

  std::vector<std::string> warnings;
  const std::string missing = subjects(Finding::Action::RaisesIfReached);
  const std::string unloaded = subjects(Finding::Action::NeedsLibrary);
  if (!missing.empty() || !unloaded.empty()) {
    warnings.push_back(
        "this LibTorch cannot do " + missing +
        (missing.empty() || unloaded.empty() ? "" : ", ") + unloaded +
        ". The model raises an error if it gets there; often it never does. "
        "`torch-compat check` shows the places.");
  }
  return warnings;
}

} // namespace compat
} // namespace jit
} // namespace torch
