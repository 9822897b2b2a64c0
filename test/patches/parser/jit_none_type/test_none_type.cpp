// Archives from PyTorch 1.9 on spell the type of None as NoneType. Each case
// writes a small archive with that name in one position, loads it and runs it.

#include <gtest/gtest.h>

#include <caffe2/serialize/inline_container.h>
#include <torch/csrc/jit/serialization/import.h>

#include <sstream>
#include <string>

namespace torch {
namespace jit {
namespace {

// The pickle opcodes that a module's attributes need.
const std::string kNone = "N";
const std::string kListOfOneNone = "](Ne";

std::string pickledString(const std::string& text) {
  const char length[] = {static_cast<char>(text.size()), 0, 0, 0};
  return "X" + std::string(length, sizeof(length)) + text;
}

std::string withTypeTag(const std::string& value, const std::string& type) {
  return "ctorch.jit._pickle\nrestore_type_tag\n(" + value +
      pickledString(type) + "tR";
}

struct Archive {
  std::string attribute_type = "Optional[int]";
  std::string attribute_value = kNone;
  std::string methods;
  std::string other_classes;

  Module load() const {
    std::stringstream file;
    caffe2::serialize::PyTorchStreamWriter writer(
        [&](const void* data, size_t size) {
          file.write(static_cast<const char*>(data), size);
          return size;
        });
    const auto write = [&](const std::string& name, const std::string& data) {
      writer.writeRecord(name, data.data(), data.size());
    };
    const std::string protocol = "\x80\x02";
    write(
        "code/__torch__.py",
        "class M(Module):\n  __parameters__ = []\n  value : " + attribute_type +
            "\n" + methods + other_classes);
    write(
        "data.pkl",
        protocol + "c__torch__\nM\n)\x81}(" + pickledString("value") +
            attribute_value + "ub.");
    write("constants.pkl", protocol + ").");
    writer.writeEndOfFile();
    return torch::jit::load(file);
  }
};

Archive withAttribute(const std::string& type, const std::string& value) {
  Archive archive;
  archive.attribute_type = type;
  archive.attribute_value = value;
  return archive;
}

Archive withForward(
    const std::string& argument_type,
    const std::string& return_type,
    const std::string& result) {
  Archive archive;
  archive.methods = "  def forward(self: __torch__.M, x: " + argument_type +
      ") -> " + return_type + ":\n    return " + result + "\n";
  return archive;
}

Archive withNamedTuple(const std::string& field_type) {
  Archive archive =
      withForward("int", "__torch__.Pair", "__torch__.Pair(x, None)");
  archive.other_classes =
      "class Pair(NamedTuple):\n  first : int\n  second : " + field_type + "\n";
  return archive;
}

Archive withTaggedList(const std::string& tag) {
  return withAttribute("List[None]", withTypeTag(kListOfOneNone, tag));
}

bool isNone(const c10::TypePtr& type) {
  return type->kind() == c10::TypeKind::NoneType;
}

TEST(NoneTypeTest, Attribute) {
  const Module module = withAttribute("NoneType", kNone).load();
  EXPECT_TRUE(isNone(module.type()->getAttribute("value")));
  EXPECT_TRUE(module.attr("value").isNone());
}

TEST(NoneTypeTest, Return) {
  Module module = withForward("int", "NoneType", "None").load();
  EXPECT_TRUE(module.forward({1}).isNone());
}

TEST(NoneTypeTest, Argument) {
  Module module = withForward("NoneType", "int", "7").load();
  EXPECT_EQ(module.forward({IValue()}).toInt(), 7);
  EXPECT_ANY_THROW(module.forward({1}));
}

TEST(NoneTypeTest, InsideOptional) {
  Module module = withForward("int", "Optional[NoneType]", "None").load();
  EXPECT_TRUE(module.forward({1}).isNone());
}

TEST(NoneTypeTest, InsideList) {
  Module module = withForward("int", "List[NoneType]", "[None, None]").load();
  const auto list = module.forward({1}).toList();
  EXPECT_EQ(list.size(), 2u);
  EXPECT_TRUE(isNone(list.elementType()));
}

TEST(NoneTypeTest, InsideDict) {
  Module module = withForward("int", "Dict[int, NoneType]", "{x: None}").load();
  const auto dict = module.forward({3}).toGenericDict();
  EXPECT_TRUE(dict.at(3).isNone());
  EXPECT_TRUE(isNone(dict.valueType()));
}

TEST(NoneTypeTest, InsideTuple) {
  Module module =
      withForward("int", "Tuple[int, NoneType]", "(x, None)").load();
  const auto tuple = module.forward({3}).toTuple();
  EXPECT_EQ(tuple->elements()[0].toInt(), 3);
  EXPECT_TRUE(tuple->elements()[1].isNone());
}

TEST(NoneTypeTest, DeeplyNested) {
  const std::string type = "Optional[Dict[int, List[Tuple[int, NoneType]]]]";
  Module module = withForward("int", type, "{x: [(x, None)]}").load();
  const auto list = module.forward({3}).toGenericDict().at(3).toList();
  EXPECT_TRUE(list.get(0).toTuple()->elements()[1].isNone());
}

TEST(NoneTypeTest, Annotate) {
  Module module =
      withForward("int", "List[None]", "annotate(List[NoneType], [])").load();
  EXPECT_TRUE(isNone(module.forward({1}).toList().elementType()));
}

TEST(NoneTypeTest, NamedTupleField) {
  Module module = withNamedTuple("NoneType").load();
  const auto pair = module.forward({3}).toTuple();
  EXPECT_EQ(pair->elements()[0].toInt(), 3);
  EXPECT_TRUE(isNone(pair->type()->elements()[1]));
}

TEST(NoneTypeTest, PickleTypeTag) {
  const auto list =
      withTaggedList("List[NoneType]").load().attr("value").toList();
  EXPECT_EQ(list.size(), 1u);
  EXPECT_TRUE(isNone(list.elementType()));
}

TEST(NoneTypeTest, SavedAgain) {
  std::stringstream file;
  withForward("NoneType", "NoneType", "x").load().save(file);
  EXPECT_TRUE(torch::jit::load(file).forward({IValue()}).isNone());
}

// The cases below pass with and without the parser's new entry.

void expectUnknownType(const Archive& archive, const std::string& name) {
  try {
    archive.load();
    ADD_FAILURE() << "accepted the type name " << name;
  } catch (const std::exception& error) {
    // ErrorReport is no c10::Error.
    const std::string message = error.what();
    EXPECT_NE(
        message.find("Unknown type name '" + name + "'"), std::string::npos)
        << message;
  }
}

TEST(OtherTypeNamesTest, MisspeltNameIsAnError) {
  for (const std::string name : {"NoneTyp", "Nonetype", "NoneTypes"}) {
    expectUnknownType(withAttribute(name, kNone), name);
    expectUnknownType(withForward("int", name, "None"), name);
    expectUnknownType(withForward("List[" + name + "]", "int", "7"), name);
    expectUnknownType(withNamedTuple(name), name);
    expectUnknownType(withTaggedList("List[" + name + "]"), name);
  }
}

TEST(OtherTypeNamesTest, OldSpellingStillLoads) {
  EXPECT_TRUE(withAttribute("None", kNone).load().attr("value").isNone());
  EXPECT_TRUE(withForward("int", "None", "None").load().forward({1}).isNone());
  EXPECT_TRUE(withNamedTuple("None").load().forward({1}).isTuple());
  EXPECT_TRUE(withTaggedList("List[None]").load().attr("value").isList());
}

} // namespace
} // namespace jit
} // namespace torch
