#include <torch/csrc/jit/compat/format/pickle.h>

#include <torch/csrc/jit/compat/format/byte_source.h>
#include <torch/csrc/jit/compat/support/errors.h>

#include <algorithm>
#include <limits>
#include <unordered_map>

namespace torch {
namespace jit {
namespace compat {
namespace {

int64_t readSigned(const char* data, size_t width) {
  uint64_t value = readLittleEndian(data, width);
  if (width > 0 && width < 8 && (value >> (8 * width - 1)) != 0) {
    value |= ~uint64_t{0} << (8 * width);
  }
  return static_cast<int64_t>(value);
}

void appendNumber(std::string& pickle, uint64_t value, size_t width) {
  for (size_t i = 0; i < width; ++i) {
    pickle.push_back(static_cast<char>(value >> (8 * i)));
  }
}

void append(
    std::string& pickle,
    PickleOpcode opcode,
    uint64_t value,
    size_t width) {
  appendOpcode(pickle, opcode);
  appendNumber(pickle, value, width);
}

} // namespace

const char* PickleScanner::take(uint64_t count) {
  if (count > size_ - position_) {
    throw FormatError(
        "the pickle is cut off after " + std::to_string(size_) + " bytes");
  }
  position_ += count;
  return data_ + position_ - count;
}

uint64_t PickleScanner::takeNumber(size_t width) {
  return readLittleEndian(take(width), width);
}

void PickleScanner::takeText(size_t length_width, PickleOp& op) {
  const uint64_t length = takeNumber(length_width);
  op.text = take(length);
  op.text_size = length;
}

void PickleScanner::takeLine() {
  const char* start = data_ + position_;
  take(std::find(start, data_ + size_, '\n') - start + 1);
}

void PickleScanner::takeArgument(PickleOp& op) {
  using Op = PickleOpcode;
  switch (op.opcode) {
    case Op::Proto:
    case Op::BinInt1:
    case Op::BinGet:
    case Op::BinPut:
      op.number = takeNumber(1);
      return;
    case Op::BinInt2:
      op.number = takeNumber(2);
      return;
    case Op::BinInt:
      op.number = readSigned(take(4), 4);
      return;
    case Op::LongBinGet:
    case Op::LongBinPut:
      op.number = takeNumber(4);
      return;
    case Op::Frame:
      op.number = takeNumber(8);
      return;
    case Op::BinFloat:
      op.number = __builtin_bswap64(takeNumber(8));
      return;
    case Op::Long1:
    case Op::Long4:
      takeText(op.opcode == Op::Long1 ? 1 : 4, op);
      op.number = op.text_size <= 8 ? readSigned(op.text, op.text_size) : 0;
      return;
    case Op::ShortBinBytes:
    case Op::ShortBinString:
    case Op::ShortBinUnicode:
      takeText(1, op);
      return;
    case Op::BinBytes:
    case Op::BinString:
    case Op::BinUnicode:
      takeText(4, op);
      return;
    case Op::BinBytes8:
    case Op::BinUnicode8:
    case Op::ByteArray8:
      takeText(8, op);
      return;
    case Op::Global:
      op.text = data_ + position_;
      takeLine();
      takeLine();
      op.text_size = data_ + position_ - op.text - 1;
      return;
    case Op::AddItems:
    case Op::Append:
    case Op::Appends:
    case Op::BinPersId:
    case Op::Build:
    case Op::Dict:
    case Op::EmptyDict:
    case Op::EmptyList:
    case Op::EmptySet:
    case Op::EmptyTuple:
    case Op::FrozenSet:
    case Op::List:
    case Op::Mark:
    case Op::Memoize:
    case Op::NewFalse:
    case Op::NewObj:
    case Op::NewObjEx:
    case Op::NewTrue:
    case Op::None:
    case Op::Pop:
    case Op::PopMark:
    case Op::Reduce:
    case Op::SetItem:
    case Op::SetItems:
    case Op::StackGlobal:
    case Op::Stop:
    case Op::Tuple:
    case Op::Tuple1:
    case Op::Tuple2:
    case Op::Tuple3:
      return;
  }
  throw FormatError(
      "the pickle has the unknown opcode " +
      std::to_string(static_cast<int>(op.opcode)) + " at byte " +
      std::to_string(op.offset));
}

bool PickleScanner::next(PickleOp& op) {
  if (stopped_) {
    return false;
  }
  op = PickleOp();
  op.offset = position_;
  op.opcode = static_cast<PickleOpcode>(*take(1));
  takeArgument(op);
  op.size = position_ - op.offset;
  stopped_ = op.opcode == PickleOpcode::Stop;
  return true;
}

std::string rewritePickle(
    const char* data,
    size_t size,
    const PickleEdit& edit) {
  std::string out;
  std::unordered_map<int64_t, PickleOp> memo;
  PickleOp value;
  PickleScanner scanner(data, size);
  for (PickleOp op; scanner.next(op);) {
    const bool is_put = op.opcode == PickleOpcode::BinPut ||
        op.opcode == PickleOpcode::LongBinPut;
    const bool is_get = op.opcode == PickleOpcode::BinGet ||
        op.opcode == PickleOpcode::LongBinGet;
    if (is_put) {
      memo[op.number] = value;
    } else {
      value = is_get ? memo[op.number] : op;
    }
    if (is_put || !edit(op, value, out)) {
      out.append(data + op.offset, op.size);
    }
  }
  return out;
}

void appendInt(std::string& pickle, int64_t value) {
  if (value >= 0 && value <= 0xff) {
    append(pickle, PickleOpcode::BinInt1, value, 1);
  } else if (value >= 0 && value <= 0xffff) {
    append(pickle, PickleOpcode::BinInt2, value, 2);
  } else if (value == static_cast<int32_t>(value)) {
    append(pickle, PickleOpcode::BinInt, value, 4);
  } else {
    // The runtime reads no other length than eight.
    append(pickle, PickleOpcode::Long1, 8, 1);
    appendNumber(pickle, value, 8);
  }
}

void appendString(std::string& pickle, const std::string& text) {
  if (text.size() > std::numeric_limits<uint32_t>::max()) {
    throw LimitError("a string is beyond the limit of 4 GiB that pickles have");
  }
  append(pickle, PickleOpcode::BinUnicode, text.size(), 4);
  pickle += text;
}

void appendMemoPut(std::string& pickle, uint32_t index) {
  if (index <= 0xff) {
    append(pickle, PickleOpcode::BinPut, index, 1);
  } else {
    append(pickle, PickleOpcode::LongBinPut, index, 4);
  }
}

void appendMemoGet(std::string& pickle, uint32_t index) {
  if (index <= 0xff) {
    append(pickle, PickleOpcode::BinGet, index, 1);
  } else {
    append(pickle, PickleOpcode::LongBinGet, index, 4);
  }
}

} // namespace compat
} // namespace jit
} // namespace torch
