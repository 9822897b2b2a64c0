#pragma once

// Pickles, one opcode at a time. pickle_tree.h reads them as values.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

namespace torch {
namespace jit {
namespace compat {

// What PyTorch's C++ pickler writes, and Python's at protocols 2 to 5.
enum class PickleOpcode : uint8_t {
  Mark = '(',
  EmptyTuple = ')',
  Stop = '.',
  Pop = '0',
  PopMark = '1',
  BinBytes = 'B',
  ShortBinBytes = 'C',
  BinFloat = 'G',
  BinInt = 'J',
  BinInt1 = 'K',
  BinInt2 = 'M',
  None = 'N',
  BinPersId = 'Q',
  Reduce = 'R',
  BinString = 'T',
  ShortBinString = 'U',
  BinUnicode = 'X',
  EmptyList = ']',
  Append = 'a',
  Build = 'b',
  Global = 'c',
  Dict = 'd',
  Appends = 'e',
  BinGet = 'h',
  LongBinGet = 'j',
  List = 'l',
  BinPut = 'q',
  LongBinPut = 'r',
  SetItem = 's',
  Tuple = 't',
  SetItems = 'u',
  EmptyDict = '}',
  Proto = 0x80,
  NewObj = 0x81,
  Tuple1 = 0x85,
  Tuple2 = 0x86,
  Tuple3 = 0x87,
  NewTrue = 0x88,
  NewFalse = 0x89,
  Long1 = 0x8a,
  Long4 = 0x8b,
  ShortBinUnicode = 0x8c,
  BinUnicode8 = 0x8d,
  BinBytes8 = 0x8e,
  EmptySet = 0x8f,
  AddItems = 0x90,
  FrozenSet = 0x91,
  NewObjEx = 0x92,
  StackGlobal = 0x93,
  Memoize = 0x94,
  Frame = 0x95,
  ByteArray8 = 0x96,
};

struct PickleOp {
  PickleOpcode opcode = PickleOpcode::Stop;
  size_t offset = 0; // Of the opcode in the pickle.
  size_t size = 0; // With its argument.

  // An integer, a memo index, the protocol or the bits of a float. Zero for an
  // integer of more than eight bytes.
  int64_t number = 0;

  // The bytes of a string or a long integer, or a Global's "module\nname".
  // They lie in the pickle.
  const char* text = nullptr;
  size_t text_size = 0;

  std::string str() const {
    return text_size == 0 ? std::string() : std::string(text, text_size);
  }
};

// The pickle must outlive the scanner and its opcodes.
class PickleScanner {
 public:
  PickleScanner(const char* data, size_t size) : data_(data), size_(size) {}

  // Gives each opcode up to and including Stop, and then returns false. Throws
  // FormatError at an unknown opcode or an early end.
  bool next(PickleOp& op);

 private:
  const char* take(uint64_t count);
  uint64_t takeNumber(size_t width);
  void takeText(size_t length_width, PickleOp& op);
  void takeLine();
  void takeArgument(PickleOp& op);

  const char* data_;
  size_t size_;
  size_t position_ = 0;
  bool stopped_ = false;
};

// Gets each opcode, and the one that made the value which it pushes. That is
// the same one, unless it looks the value up in the memo. Returns true if it
// has appended to `out` what takes the opcode's place.
using PickleEdit = std::function<
    bool(const PickleOp& op, const PickleOp& value, std::string& out)>;

// A copy with those edits. Writes to the memo stay as they are, so an edit that
// pushes one value in place of one keeps its numbering. Throws FormatError.
std::string rewritePickle(
    const char* data,
    size_t size,
    const PickleEdit& edit);

// Each appends one opcode, in a form that every runtime reads.
inline void appendOpcode(std::string& pickle, PickleOpcode opcode) {
  pickle.push_back(static_cast<char>(opcode));
}
void appendInt(std::string& pickle, int64_t value);
void appendString(std::string& pickle, const std::string& text);
void appendMemoPut(std::string& pickle, uint32_t index);
void appendMemoGet(std::string& pickle, uint32_t index);

} // namespace compat
} // namespace jit
} // namespace torch
