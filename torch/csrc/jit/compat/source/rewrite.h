#pragma once

// Changes to an archive's source text, for what no hook can fix once the
// runtime has parsed it.

#include <torch/csrc/jit/compat/format/debug_records.h>
#include <torch/csrc/jit/compat/source/enums.h>
#include <torch/csrc/jit/compat/source/unknown_calls.h>
#include <torch/csrc/jit/compat/support/release.h>

#include <map>
#include <set>
#include <string>
#include <vector>

namespace torch {
namespace jit {
namespace compat {

// On 1.6 the keys in `{key: value}` go through this operator, which only the
// operator hook knows, because they may be bools.
constexpr char kDictKeyOperator[] = "__dict_key__";

// What one code record has to know about the rest of the archive.
struct Declarations {
  Enums enums;
  std::set<std::string> hooks; // "__torch__.net.Net.hook"
  std::map<std::string, std::string> constants; // "CONSTANTS.c0" to a literal
};

struct SourceChange {
  std::string subject;
  std::string detail;
  size_t line;
};

struct Rewritten {
  std::string text;
  std::vector<TextEdit> edits;
  std::vector<SourceChange> changes;
  std::map<std::string, std::string> result_types; // Of unknown operators.
};

// The rewritten code may lead the runtime to ask for a record by another name.
std::string storedName(std::string record_name);

// Whether it names half or bfloat16 as a dtype, or has an autocast region for
// the CPU.
bool castsToLowPrecision(const std::string& source);

bool needsDeclarations(Release runtime);

// Adds those of one record, such as "code/__torch__/net.py". Throws LimitError.
void collectDeclarations(
    const std::string& record_name,
    const std::string& source,
    Release runtime,
    Declarations& declarations);

// Throws LimitError for nesting that is too deep.
Rewritten rewriteSource(
    const std::string& source,
    Release runtime,
    const Declarations& declarations,
    const UnknownOperators& unknown);

} // namespace compat
} // namespace jit
} // namespace torch
