#include <torch/csrc/jit/compat/ops/newest_schemas.h>

#include <torch/csrc/jit/compat/core/runtime.h>
#include <torch/csrc/jit/compat/support/text.h>
#include <torch/csrc/jit/compat/tables/tables.h>

#include <torch/csrc/jit/frontend/function_schema_parser.h>

#include <mutex>
#include <unordered_map>

namespace torch {
namespace jit {
namespace compat {
namespace {

// As the type hooks and the source rewriter read these types.
std::string lowerTypes(std::string schema) {
  if (runtimeLacks(kComplexSince)) {
    for (const std::string start : {"(", " "}) {
      for (const char* end : {" ", "[", "?", "\n"}) {
        replaceAll(schema, start + "complex" + end, start + "float" + end);
      }
    }
  }
  if (runtimeLacks(kEnumsSince)) {
    replaceAll(schema, "AnyEnumType", "t");
  }
  if (runtimeLacks(kBoolKeysSince)) {
    replaceAll(schema, "Dict(bool,", "Dict(int,");
  }
  if (runtimeLacks(kSizedOptionalListsSince)) {
    for (const char* sized : {"[1]?", "[2]?", "[3]?"}) {
      replaceAll(schema, sized, "[]?");
    }
  }
  schema.pop_back();
  return schema;
}

std::vector<FunctionSchema> parseOverloads(const std::string& op) {
  std::vector<FunctionSchema> schemas;
  for (const std::string& line : schemaLines(op)) {
    try {
      schemas.push_back(parseSchema(lowerTypes(line + "\n")));
    } catch (const std::exception&) {
      // No call can have an argument of a type that the runtime lacks.
    }
  }
  return schemas;
}

} // namespace

const std::vector<FunctionSchema>& newestSchemas(const std::string& op) {
  static auto& mutex = *new std::mutex;
  static auto& cache =
      *new std::unordered_map<std::string, std::vector<FunctionSchema>>;
  const std::lock_guard<std::mutex> lock(mutex);
  auto found = cache.find(op);
  if (found == cache.end()) {
    found = cache.emplace(op, parseOverloads(op)).first;
  }
  return found->second;
}

} // namespace compat
} // namespace jit
} // namespace torch
