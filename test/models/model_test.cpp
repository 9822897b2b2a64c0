// Usage: model_test ROUTE CASE
//
// Puts a case of cases.txt through one route. CMakeLists.txt says which apply.

#include <test/models/cases.h>
#include <test/models/process.h>
#include <test/models/verdict.h>

#include <model_settings.h>

#include <gtest/gtest.h>

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>

namespace suite {
namespace {

std::string textOf(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

class ModelTest : public testing::Test {
 public:
  using Route = void (ModelTest::*)();

  ModelTest(Case entry, Route route) : case_(std::move(entry)), route_(route) {}

  void TestBody() override {
    if (!std::ifstream(folder() + "/model.pt")) {
      GTEST_SKIP() << "The archive is missing: " << folder();
    }
    (this->*route_)();
  }

  void stock() {
    const auto outcome = replayStockOnce();
    record("stock", outcome);
    // Otherwise the failure is not the library's.
    ASSERT_TRUE(outcome.status <= kRefused || outcome.crashed())
        << outcome.output;
    const bool runs = case_.isOn("stock", kRelease) &&
        (!case_.is("detector") || *kTorchvision);
    EXPECT_EQ(outcome.status == kMatch, runs) << outcome.output;
    if (case_.isOn("reported", kRelease)) {
      EXPECT_TRUE(outcome.says("Unknown type name 'NoneType'"))
          << outcome.output;
    }
  }

  void dropIn() {
    const auto outcome = replaySwapped({});
    record("drop-in", outcome);
    expectRightOrRefused(outcome);
  }

  void dropInWithTorchvision() {
    expectRightOrRefused(replaySwapped(torchvision()));
  }

  void converted() {
    const auto file = outputPath("pt");
    std::remove(file.c_str());
    auto outcome = runProcess(
        {kTorchCompat, "convert", folder() + "/model.pt", "-o", file});
    if (outcome.status == 0) {
      outcome = replayStock({"--model", file});
    } else if (outcome.status == 1) {
      outcome.status = kRefused;
    } else if (!outcome.crashed()) {
      outcome.status = kBadSetUp;
    }
    record("converted", outcome);
    expectRightOrRefused(outcome);
    if (!HasFailure()) {
      std::remove(file.c_str());
    }
  }

  void cuda() {
    expectRightOnGpu({"--cuda"});
  }

  void cudaHalf() {
    expectRightOnGpu({"--cuda", "--half"});
  }

 private:
  std::string folder() const {
    return std::string(kArchives) + "/" + case_.name;
  }

  std::string fileIn(const std::string& folder) const {
    auto name = case_.name;
    std::replace(name.begin(), name.end(), '/', '-');
    return folder + "/" + name;
  }

  std::string outputPath(const std::string& suffix) const {
    return fileIn(kOutcomes) + "." + suffix;
  }

  Command torchvision() const {
    return case_.is("detector") && *kTorchvision
        ? Command{"--load-library", kTorchvision}
        : Command{};
  }

  Outcome replay(Command command, const Command& options) const {
    command.insert(command.end(), {kReplay, folder()});
    command.insert(command.end(), options.begin(), options.end());
    return runProcess(command);
  }

  // The switch matters only where the drop-in is installed in this LibTorch.
  Outcome replayStock(const Command& options) const {
    return replay({"env", "LIBTORCH_COMPAT=off"}, options);
  }

  // Our library has no part in this outcome, so it is kept for as long as the
  // archive has the same key.
  Outcome replayStockOnce() const {
    const auto key = textOf(folder() + "/key");
    const auto path = fileIn(kStockOutcomes);
    Outcome outcome;
    std::ifstream kept(path);
    std::string kept_key;
    if (kept >> kept_key >> outcome.status && kept_key == key) {
      std::cout << "The outcome is from " << path << '\n';
      std::getline(kept, outcome.output, '\0');
      return outcome;
    }
    outcome = replayStock(torchvision());
    if (!key.empty() && isVerdict(outcome)) {
      const auto unfinished = path + "." + std::to_string(getpid());
      runProcess({"mkdir", "-p", kStockOutcomes});
      if (std::ofstream(unfinished) << key << ' ' << outcome.status << '\n'
                                    << outcome.output << std::flush) {
        std::rename(unfinished.c_str(), path.c_str());
      }
    }
    return outcome;
  }

  // Not a bad set-up, nor a signal from outside.
  static bool isVerdict(const Outcome& outcome) {
    const int signal = outcome.status - 128;
    return outcome.status <= kRefused || signal == SIGABRT ||
        signal == SIGSEGV || signal == SIGFPE;
  }

  Outcome replaySwapped(const Command& options) const {
    auto outcome = replay({std::string(kSwapped) + "/run"}, options);
    EXPECT_TRUE(outcome.says("/swapped/lib/libtorch.so"))
        << "The swapped library was not loaded:\n"
        << outcome.output;
    return outcome;
  }

  void expectRightOrRefused(const Outcome& outcome) const {
    if (case_.isOn("refused", kRelease)) {
      EXPECT_EQ(outcome.status, kRefused) << outcome.output;
      EXPECT_TRUE(outcome.says(case_.tags.at("naming"))) << outcome.output;
    } else {
      EXPECT_EQ(outcome.status, kMatch) << outcome.output;
    }
  }

  void expectRightOnGpu(const Command& options) const {
    const auto outcome = replaySwapped(options);
    if (outcome.status == kNoGpu) {
      GTEST_SKIP()
          << "There is no GPU, or this LibTorch was built without CUDA.";
    }
    expectRightOrRefused(outcome);
  }

  // For the table in docs/models.md.
  void record(const std::string& route, const Outcome& outcome) const {
    std::ofstream(outputPath(route)) << outcome.status << '\n'
                                     << outcome.output;
  }

  Case case_;
  Route route_;
};

bool registerTest(const std::string& route, const std::string& name) {
  const std::map<std::string, ModelTest::Route> routes = {
      {"Stock", &ModelTest::stock},
      {"DropIn", &ModelTest::dropIn},
      {"DropInWithTorchvision", &ModelTest::dropInWithTorchvision},
      {"Converted", &ModelTest::converted},
      {"Cuda", &ModelTest::cuda},
      {"CudaHalf", &ModelTest::cudaHalf}};
  for (const auto& entry : readCases(kCases)) {
    if (entry.name == name && routes.count(route)) {
      testing::RegisterTest(
          route.c_str(),
          name.c_str(),
          nullptr,
          nullptr,
          __FILE__,
          __LINE__,
          [=] { return new ModelTest(entry, routes.at(route)); });
      return true;
    }
  }
  return false;
}

} // namespace
} // namespace suite

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (argc != 3 || !suite::registerTest(argv[1], argv[2])) {
    std::cerr << "Usage: model_test ROUTE CASE\n";
    return 2;
  }
  return RUN_ALL_TESTS();
}
