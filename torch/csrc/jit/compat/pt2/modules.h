#pragma once

// The tree of modules that the dotted names of a program's modules and tensors
// imply.

#include <torch/csrc/jit/compat/pt2/package.h>
#include <torch/csrc/jit/compat/pt2/script.h>

namespace torch {
namespace jit {
namespace compat {
namespace pt2 {

class Modules {
 public:
  // Before any tensor. One that holds none is left out if its name is unfit.
  void addModule(const std::string& path);

  // Gives a variable that holds the tensor, which must outlive this.
  Value add(Script& script, const Role& role, const StoredTensor& tensor);

  // The classes, the last of which is the root's and is left open for
  // `forward`.
  std::string classes();

  // After classes(): data.pkl, whose storages are numbered as they are
  // appended.
  std::string pickle(std::vector<Bytes>& storages) const;

 private:
  struct Attribute {
    std::string name;
    Role::Kind kind;
    const StoredTensor* tensor; // Null for a submodule.
    size_t module;
  };

  struct Module {
    std::vector<Attribute> attributes;
    std::unordered_map<std::string, size_t> by_name;
    std::string type;
  };

  class Pickler;

  // Adds it unless the module has one of that name.
  const Attribute& attributeNamed(size_t module, const Attribute& wanted);

  std::string bodyOf(const Module& module) const;

  std::vector<Module> modules_{1};
};

} // namespace pt2
} // namespace compat
} // namespace jit
} // namespace torch
