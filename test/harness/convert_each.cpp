// Usage: convert_each [--faster-forms] [--with-backports] NAME.pt...
//
// Converts each archive as `torch-compat convert` does, and writes
// NAME.converted. The command would start LibTorch anew for each, which for
// thousands of archives takes too long. Archives that cannot run are left out,
// and with --with-backports also those in which no operator needs anything. One
// that runs but cannot be converted ends the run, so that no case passes by
// being left out.

#include <torch/csrc/jit/compat/compat.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>

namespace compat = torch::jit::compat;

namespace {

bool isOfOperator(const compat::Finding& finding) {
  return finding.subject.find("::") != std::string::npos;
}

bool tryConvert(
    const std::string& path,
    const std::string& converted,
    const compat::ConvertOptions& options,
    bool needs_backport) {
  compat::Conversion result;
  try {
    std::ofstream out(converted, std::ios::binary);
    compat::convert(path, out, options, result);
  } catch (const std::exception& error) {
    std::cerr << path << ": " << error.what() << '\n';
    if (result.module && !compat::summarize(*result.module).is_blocked) {
      std::exit(1);
    }
    return false;
  }
  const auto& findings = result.report.findings;
  return !needs_backport ||
      std::any_of(findings.begin(), findings.end(), isOfOperator);
}

} // namespace

int main(int argc, char** argv) {
  compat::ConvertOptions options;
  bool needs_backport = false;
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i];
    const std::string converted =
        word.substr(0, word.rfind('.')) + ".converted";
    if (word == "--faster-forms") {
      options.faster_forms = true;
    } else if (word == "--with-backports") {
      needs_backport = true;
    } else if (!tryConvert(word, converted, options, needs_backport)) {
      std::remove(converted.c_str());
    }
  }
}
