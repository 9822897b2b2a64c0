#pragma once

// Type names that the runtime's parser does not know. They are accepted in any
// code, because the type tags in an archive's pickles come with no source.

#include <torch/csrc/jit/compat/core/stock.h>

namespace torch {
namespace jit {
namespace compat {

c10::optional<std::string> baseTypeName(
    const ScriptTypeParser* parser,
    const Expr& expr);
TypePtr subscriptType(
    const ScriptTypeParser* parser,
    const std::string& name,
    const Subscript& expr);
// A Union attribute has become Any, which attributes may not otherwise be. So
// while one of these lives, checkNoAny lets its thread pass.
struct AllowAnyInClasses {
  AllowAnyInClasses();
  ~AllowAnyInClasses();
  AllowAnyInClasses(const AllowAnyInClasses&) = delete;
  AllowAnyInClasses& operator=(const AllowAnyInClasses&) = delete;
};

void checkNoAny(
    const c10::Type& owner,
    const char* what,
    const std::string& name,
    const TypePtr& type);
#if LIBTORCH_CRASHES_ON_OPTIONAL_UNIONS
c10::optional<TypePtr> subtractTypes(
    const c10::UnionType* type,
    std::vector<TypePtr>& unwanted);
#endif

} // namespace compat
} // namespace jit
} // namespace torch
