// Usage: convert_each [--faster-forms] [--with-backports] NAME.pt...
//
// Converts each archive as `torch-compat convert` does, and writes
// NAME.converted unless that fails. The command would start LibTorch anew for
// each, which for thousands of archives takes too long. --with-backports leaves
// out the archives in which no operator needs anything.

#include <torch/csrc/jit/compat/compat.h>

#include <algorithm>
#include <cstdio>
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
