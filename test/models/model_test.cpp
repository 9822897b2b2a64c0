// Puts each case of cases.txt through the routes that apply to it.

#include <test/models/cases.h>
#include <test/models/process.h>
#include <test/models/verdict.h>

#include <model_settings.h>

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <fstream>

namespace suite {
namespace {

class ModelTest : public testing::Test {
 public:
  using Route = void (ModelTest::*)();

  ModelTest(Case entry, Route route) : case_(std::move(entry)), route_(route) {}

  void TestBody() override {
    (this->*route_)();
  }

  void stock() {
    const auto outcome = replayStock(torchvision());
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

  std::string outputPath(const std::string& suffix) const {
    auto name = case_.name;
    std::replace(name.begin(), name.end(), '/', '-');
    return std::string(kOutcomes) + "/" + name + "." + suffix;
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

void registerRoutes(const Case& entry) {
  const auto add = [&](const char* suite, ModelTest::Route route) {
    testing::RegisterTest(
        suite, entry.name.c_str(), nullptr, nullptr, __FILE__, __LINE__, [=] {
          return new ModelTest(entry, route);
        });
  };
  add("Stock", &ModelTest::stock);
  add("DropIn", &ModelTest::dropIn);
  if (entry.is("detector") && *kTorchvision) {
    add("DropInWithTorchvision", &ModelTest::dropInWithTorchvision);
  }
  if (*kTorchCompat) {
    add("Converted", &ModelTest::converted);
  }
  if (entry.is("cuda")) {
    add("Cuda", &ModelTest::cuda);
  }
  if (entry.is("half")) {
    add("CudaHalf", &ModelTest::cudaHalf);
  }
}

} // namespace
} // namespace suite

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  for (const auto& entry : suite::readCases(suite::kCases)) {
    if (suite::kFull || entry.is("quick")) {
      suite::registerRoutes(entry);
    }
  }
  return RUN_ALL_TESTS();
}
