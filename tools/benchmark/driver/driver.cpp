// Usage: benchmark_driver [BENCHMARK OPTION...] < COMPARISONS
//
// Each line of input compares two shell commands, in fields separated by tabs:
// name, measure, rounds, baseline, candidate. They take turns, so that whatever
// disturbs the machine disturbs both. The measures:
//
//   load, run   the command is a worker, which does that on request and
//               answers with the seconds that it took
//   first_load  the worker's first load, in a new process each time
//   warm_up     its first three runs after that
//   first_use   both together
//   process     the processor time of the whole command
//   memory      its peak resident size

#include <benchmark/benchmark.h>

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <functional>
#include <iostream>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <vector>

namespace {

class Process {
 public:
  explicit Process(const std::string& command) : command_(command) {
    int requests[2];
    int answers[2];
    if (pipe2(requests, O_CLOEXEC) != 0 || pipe2(answers, O_CLOEXEC) != 0 ||
        (id_ = fork()) < 0) {
      throw std::runtime_error("cannot start " + command);
    }
    if (id_ == 0) {
      dup2(requests[0], STDIN_FILENO);
      dup2(answers[1], STDOUT_FILENO);
      execlp("bash", "bash", "-c", ("exec " + command).c_str(), nullptr);
      _exit(127);
    }
    close(requests[0]);
    close(answers[1]);
    requests_ = requests[1];
    answers_ = fdopen(answers[0], "r");
  }

  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  ~Process() {
    wait();
  }

  double ask(const std::string& request) {
    double seconds = 0;
    if (dprintf(requests_, "%s\n", request.c_str()) < 0 ||
        std::fscanf(answers_, "%lf", &seconds) != 1) {
      throw std::runtime_error("no answer from " + command_);
    }
    return seconds;
  }

  rusage finish() {
    if (wait() != 0) {
      throw std::runtime_error("failed: " + command_);
    }
    return usage_;
  }

 private:
  int wait() {
    int status = 0;
    if (id_ > 0) {
      close(requests_);
      while (std::fgetc(answers_) != EOF) {
      }
      std::fclose(answers_);
      wait4(id_, &status, 0, &usage_);
      id_ = 0;
    }
    return status;
  }

  std::string command_;
  pid_t id_ = 0;
  int requests_ = -1;
  FILE* answers_ = nullptr;
  rusage usage_ = {};
};

// The executor optimizes during the first runs.
double warmUp(Process& worker) {
  return worker.ask("run") + worker.ask("run") + worker.ask("run");
}

// Each call takes one sample, in milliseconds or mebibytes.
std::function<double()> sampler(
    const std::string& measure,
    const std::string& command) {
  if (measure == "memory") {
    return [=] {
      return static_cast<double>(Process(command).finish().ru_maxrss) / 1024;
    };
  }
  if (measure == "process") {
    return [=] {
      const rusage usage = Process(command).finish();
      return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e3 +
          (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e3;
    };
  }
  if (measure != "load" && measure != "run") {
    return [=] {
      Process worker(command);
      const double load = worker.ask("load");
      return 1e3 *
          ((measure == "warm_up" ? 0 : load) +
           (measure == "first_load" ? 0 : warmUp(worker)));
    };
  }
  const auto worker = std::make_shared<Process>(command);
  worker->ask("load");
  if (measure == "run") {
    warmUp(*worker);
  }
  return [=] { return worker->ask(measure) * 1e3; };
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

void compare(benchmark::State& state, const std::vector<std::string>& fields) {
  try {
    const auto baseline = sampler(fields[1], fields[3]);
    const auto candidate = sampler(fields[1], fields[4]);
    std::vector<double> baselines;
    std::vector<double> candidates;
    std::vector<double> ratios;
    while (state.KeepRunning()) {
      // Going second, with warm caches, is an advantage that both should get.
      if (ratios.size() % 2 == 0) {
        baselines.push_back(baseline());
        candidates.push_back(candidate());
      } else {
        candidates.push_back(candidate());
        baselines.push_back(baseline());
      }
      ratios.push_back(candidates.back() / baselines.back());
    }
    const std::string unit = fields[1] == "memory" ? "_MiB" : "_ms";
    state.counters["baseline" + unit] = median(baselines);
    state.counters["candidate" + unit] = median(candidates);
    state.counters["ratio"] = median(ratios);
  } catch (const std::runtime_error& error) {
    state.SkipWithError(error.what());
  }
}

} // namespace

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) {
    return 2;
  }
  for (std::string line; std::getline(std::cin, line);) {
    std::vector<std::string> fields;
    std::istringstream in(line);
    for (std::string field; std::getline(in, field, '\t');) {
      fields.push_back(field);
    }
    benchmark::RegisterBenchmark(fields.at(0).c_str(), compare, fields)
        ->Iterations(std::stoi(fields.at(2)))
        ->Unit(benchmark::kMillisecond);
  }
  return benchmark::RunSpecifiedBenchmarks() > 0 ? 0 : 2;
}
