#pragma once

#include <cli/commands/commands.h>
#include <cli/data/protocol.h>

#include <string>
#include <vector>

namespace torch_compat {

// The exporter's own outputs, as --expect names them.
class Expectation {
 public:
  // Reads the files. Throws a Failure.
  Expectation(const Options& options, const std::vector<Input>& inputs);

  const std::vector<std::string>& files() const {
    return files_;
  }

  // A folder's files go by their names where those fit. Any other file stands
  // for the next output that `run --output` would save.
  Comparison compareWith(const std::vector<Output>& outputs) const;

 private:
  const Options& options_;
  std::vector<std::string> files_;
  std::vector<Array> arrays_;
};

} // namespace torch_compat
