#include <torch/csrc/jit/compat/convert/float32_casts.h>

#include <torch/csrc/jit/compat/convert/module_values.h>
#include <torch/csrc/jit/compat/core/runtime.h>
#include <torch/csrc/jit/compat/ops/replaced_dtypes.h>
#include <torch/csrc/jit/compat/passes/rewrites.h>
#include <torch/csrc/jit/compat/support/text.h>
#include <torch/csrc/jit/compat/tables/dtypes.h>
#include <torch/csrc/jit/compat/tables/operator_facts.h>

#include <torch/csrc/jit/ir/constants.h>

#include <algorithm>
#include <map>

namespace torch {
namespace jit {
namespace compat {
namespace {

enum class Access { Read, View, Write };

Access accessOf(const Use& use) {
  if (use.user->kind() == prim::unchecked_cast) {
    return Access::View;
  }
  const FunctionSchema* schema = use.user->maybeSchema();
  if (schema == nullptr || use.offset >= schema->arguments().size()) {
    return Access::Read;
  }
  const auto& alias = schema->arguments()[use.offset].alias_info();
  if (!alias) {
    return Access::Read;
  }
  return alias->isWrite() ? Access::Write : Access::View;
}

bool castsToFloat32(const Node& node) {
  const FunctionSchema* schema =
      node.kind() == aten::to ? node.maybeSchema() : nullptr;
  const auto dtype =
      schema ? schema->argumentIndexWithName("dtype") : c10::nullopt;
  const IValue constant =
      dtype ? toIValue(node.inputs()[*dtype]).value_or(IValue()) : IValue();
  return constant.isInt() && constant.toInt() == kFloat32;
}

bool isRestoredCast(const Node& node) {
  return node.kind() == prim::CallFunction && calleeOf(node) != nullptr &&
      startsWith(calleeOf(node)->name(), kRestoredCast);
}

// The uses of the tensor and of its views, up to each cast to float32.
std::vector<Use> finalUsesOf(const Value* tensor) {
  std::vector<Use> uses;
  std::vector<const Value*> views = {tensor};
  for (size_t i = 0; i < views.size(); ++i) {
    for (const Use& use : views[i]->uses()) {
      const Node* user = use.user;
      const Node* owner = user->owningBlock()->owningNode();
      const Value* view = nullptr;
      if (user->kind() == prim::Return && owner && owner->kind() == prim::If) {
        // The second arm of such a branch never runs. It counts only where it
        // stands for a view that the runtime's schema does not declare.
        const Node& first = *owner->blocks()[0]->outputs()[use.offset]->node();
        if (isOpaqueBranch(*owner) &&
            user->owningBlock() == owner->blocks()[1] &&
            (castsToFloat32(first) ||
             !(isViewInNewest(first) ||
               hasFact(first.kind().toQualString(), Fact::UndeclaredView)))) {
          continue;
        }
        view = owner->outputs()[use.offset];
      } else if (
          accessOf(use) == Access::View && user->outputs().size() == 1 &&
          !castsToFloat32(*user)) {
        view = user->output();
      }
      if (view == nullptr) {
        uses.push_back(use);
      } else if (std::count(views.begin(), views.end(), view) == 0) {
        views.push_back(view);
      }
    }
  }
  return uses;
}

bool isWrittenTo(const Value* tensor) {
  const std::vector<Use> uses = finalUsesOf(tensor);
  return std::any_of(uses.begin(), uses.end(), [](const Use& use) {
    if (use.user->kind() == prim::CallFunction && calleeOf(*use.user)) {
      const auto callee = graphOf(*calleeOf(*use.user));
      return isWrittenTo(callee->inputs()[use.offset - 1]);
    }
    return accessOf(use) == Access::Write;
  });
}

// Notes whether the tensor is cast to float32, and whether it has other uses.
struct Usage {
  bool is_cast = false;
  bool is_computed_with = false;

  void add(const Value* tensor) {
    for (const Use& use : finalUsesOf(tensor)) {
      const Node& user = *use.user;
      const bool casts = castsToFloat32(user) || isRestoredCast(user);
      const bool only_asks = isOneOf(
          user.kind().toUnqualString(),
          {"device", "dim", "dtype", "element_size", "size"});
      is_cast |= casts;
      is_computed_with |= !casts && !only_asks;
    }
  }
};

// Whether it is a tensor of the module or of the caller, or a view of one.
bool outlivesCall(Value* tensor, const Module& module) {
  Node* node = tensor->node();
  if (node->kind() == prim::Param) {
    return node->owningBlock()->owningNode() == nullptr &&
        node->outputs()[0]->type() == module.type();
  }
  if (node->kind() == prim::If) {
    return outlivesCall(node->blocks()[0]->outputs()[tensor->offset()], module);
  }
  return node->kind() == prim::GetAttr ||
      (!node->inputs().empty() && accessOf({node, 0}) != Access::Read &&
       outlivesCall(node->input(0), module));
}

bool copiesAnyway(const Node& cast) {
  const auto copy = cast.schema().argumentIndexWithName("copy");
  return copy && constant_as<bool>(cast.inputs()[*copy]).value_or(false);
}

// The graph does not tell which later uses were those of the cast, so all are.
void useRestoredCast(Node* call) {
  Value* tensor = call->input(1);
  for (const Use& use : use_list(tensor->uses())) {
    const Node* user = use.user;
    while (user != nullptr && user->owningBlock() != call->owningBlock()) {
      user = user->owningBlock()->owningNode();
    }
    if (user != nullptr && user->isAfter(call)) {
      use.user->replaceInput(use.offset, call->output());
    }
  }
}

} // namespace

void finishFloat32Casts(const Module& module) {
  forEachNodeOf(module, [&](Node* node) {
    if (isRestoredCast(*node) && !isWrittenTo(node->input(1))) {
      useRestoredCast(node);
    } else if (
        castsToFloat32(*node) && !copiesAnyway(*node) &&
        outlivesCall(node->input(0), module) && isWrittenTo(node->output())) {
      const std::string place = exporterPlace(node->sourceRange());
      throw std::runtime_error(
          "the model casts one of its inputs or buffers to float32" +
          (place.empty() ? "" : " at " + place) +
          ", and writes to the result. In half that would be a copy, and the "
          "write would be lost. Export the model in half, or leave it in "
          "float32.");
    }
  });
}

std::set<const void*> storagesUsedInFloat32(const Module& module) {
  std::map<const void*, Usage> by_storage;
  std::map<std::pair<const c10::Type*, std::string>, Usage> by_attribute;
  const auto usage_of = [&](const at::Tensor& tensor) -> Usage& {
    return by_storage
        [tensor.has_storage() ? tensor.storage().unsafeGetStorageImpl()
                              : nullptr];
  };
  forEachNodeOf(module, [&](Node* node) {
    if (node->kind() == prim::GetAttr) {
      by_attribute[{node->input()->type().get(), node->s(attr::name)}].add(
          node->output());
    } else if (
        node->kind() == prim::Constant &&
        node->output()->type()->kind() == TypeKind::TensorType &&
        node->hasAttribute(attr::value)) {
      usage_of(node->t(attr::value)).add(node->output());
    }
  });
  for (const Module& part : module.modules()) {
    const auto object = part._ivalue();
    for (size_t i = 0; i < object->slots().size(); ++i) {
      if (object->getSlot(i).isTensor()) {
        const auto type = object->type();
        const Usage& own =
            by_attribute[{type.get(), type->getAttributeName(i)}];
        Usage& usage = usage_of(object->getSlot(i).toTensor());
        usage.is_cast |= own.is_cast;
        // A trace also holds `weight.to(x.dtype)` as a cast to float32.
        usage.is_computed_with |= own.is_computed_with || type->is_parameter(i);
      }
    }
  }
  std::set<const void*> storages;
  for (const auto& each : by_storage) {
    if (each.second.is_cast && !each.second.is_computed_with) {
      storages.insert(each.first);
    }
  }
  return storages;
}

} // namespace compat
} // namespace jit
} // namespace torch
