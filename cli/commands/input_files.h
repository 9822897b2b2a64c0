#pragma once

#include <cli/commands/expectation.h>

#include <string>
#include <vector>

namespace torch_compat {

// Every file that the command reads: the model, the libraries, the arrays at
// any depth of --input, and the expected outputs.
std::vector<std::string> inputFilesOf(
    const Options& options,
    const std::vector<Input>& inputs,
    const Expectation& expectation);

// Throws a Failure if `path` is one of them under any name. `remedy` ends the
// message.
void requireNoInput(
    const std::vector<std::string>& input_files,
    const std::string& path,
    const std::string& remedy);

} // namespace torch_compat
