#include <torch/csrc/jit/compat/format/debug_records.h>

#include <torch/csrc/jit/compat/format/pickle.h>
#include <torch/csrc/jit/compat/format/pickle_tree.h>
#include <torch/csrc/jit/compat/support/errors.h>
#include <torch/csrc/jit/compat/support/limits.h>

#include <algorithm>
#include <limits>
#include <unordered_map>

// The plain format is a tuple of entries:
//
//   entry  = (code offset, (source, start, end)[, tag])
//   source = (text, file name or None, first line number)
//
// The newer one is (kTableMarker, strings, entries). In its sources, the text
// is a list of indices into the strings, one for each line, and so is the name.

namespace torch {
namespace jit {
namespace compat {
namespace {

using Kind = PickleValue::Kind;
using Op = PickleOpcode;

const char* const kTableMarker = "FORMAT_WITH_STRING_TABLE";
constexpr int64_t kNoTag = -1;

struct Entry {
  int64_t code_offset;
  PickleValue source;
  int64_t start;
  int64_t end;
  int64_t tag;
};

void checkLimit(size_t size, size_t limit, const char* what) {
  if (size > limit) {
    throw LimitError(
        std::string(what) + " is beyond the limit of " +
        std::to_string(limit / kMebibyte) + " MiB");
  }
}

int64_t clamp(int64_t value, int64_t low, int64_t high) {
  return std::min(std::max(value, low), high);
}

std::vector<Entry> readEntries(
    const PickleTree& tree,
    const PickleValue& rows) {
  std::vector<Entry> entries;
  entries.reserve(tree.items(rows).size());
  for (const PickleValue& row : tree.items(rows)) {
    const auto fields = tree.items(row);
    const auto range = tree.items(fields[1]);
    entries.push_back(
        {clamp(tree.toInt(fields[0]), 0, std::numeric_limits<int32_t>::max()),
         range[0],
         tree.toInt(range[1]),
         tree.toInt(range[2]),
         fields.size() > 2 ? tree.toInt(fields[2]) : kNoTag});
  }
  // The runtime searches them by bisection.
  const auto by_offset = [](const Entry& a, const Entry& b) {
    return a.code_offset < b.code_offset;
  };
  if (!std::is_sorted(entries.begin(), entries.end(), by_offset)) {
    std::stable_sort(entries.begin(), entries.end(), by_offset);
  }
  return entries;
}

void followEdits(
    std::vector<Entry>& entries,
    const std::vector<TextEdit>& edits) {
  auto edit = edits.begin();
  size_t shift = 0; // Wraps around when the text shrinks.
  for (Entry& entry : entries) {
    size_t offset = entry.code_offset;
    for (; edit != edits.end() && edit->offset < offset; ++edit) {
      // An entry inside removed text takes over where the replacement ends.
      if (edit->offset + edit->removed > offset) {
        break;
      }
      shift += edit->inserted - edit->removed;
    }
    if (edit != edits.end() && edit->offset < offset) {
      offset = edit->offset + edit->inserted;
    }
    entry.code_offset = static_cast<int64_t>(offset + shift);
  }
}

// Writes each source once, and refers to it from then on.
class SourceWriter {
 public:
  SourceWriter(const PickleTree& tree, const PickleValue* table)
      : tree_(tree), table_(table) {}

  // Gives the length of the source's text.
  int64_t write(std::string& out, const PickleValue& source) {
    if (source.kind != Kind::Tuple) {
      throw FormatError("the debug record has a source that is no tuple");
    }
    const auto known = written_.find(source.payload);
    if (known != written_.end()) {
      appendMemoGet(out, known->second.memo_index);
      return known->second.length;
    }
    const auto fields = tree_.items(source);
    const Written written = {
        static_cast<uint32_t>(written_.size()), writeText(out, fields[0])};
    writeFileName(out, fields[1]);
    appendInt(
        out,
        clamp(tree_.toInt(fields[2]), 0, std::numeric_limits<int32_t>::max()));
    appendOpcode(out, Op::Tuple3);
    appendMemoPut(out, written.memo_index);
    written_.emplace(source.payload, written);
    return written.length;
  }

 private:
  struct Written {
    uint32_t memo_index;
    int64_t length;
  };

  const PickleValue& lookUp(const PickleValue& index) const {
    return tree_.items(*table_)[tree_.toInt(index)];
  }

  // PyTorch's pickler wraps a list in a call that restores its type.
  PickleTree::Items lineIndices(const PickleValue& list) const {
    return tree_.items(
        list.kind == Kind::Object ? tree_.items(tree_.items(list)[1])[0]
                                  : list);
  }

  // Counts every piece as at least a byte, or a list of empty lines that many
  // sources share would cost time without limit.
  void add(const PickleValue& piece) {
    const size_t before = text_.size();
    tree_.appendTo(text_, piece);
    expanded_ += text_.size() - before + 1;
    checkLimit(
        expanded_, kMaxExpandedDebugBytes, "the source text in a debug record");
  }

  int64_t writeText(std::string& out, const PickleValue& text) {
    text_.clear();
    if (table_ == nullptr) {
      add(text);
    } else {
      for (const PickleValue& index : lineIndices(text)) {
        add(lookUp(index));
      }
    }
    appendString(out, text_);
    return text_.size();
  }

  void writeFileName(std::string& out, const PickleValue& name) {
    text_.clear();
    if (name.kind != Kind::None) {
      add(table_ == nullptr ? name : lookUp(name));
    }
    // The table has no None: it stores the empty string instead.
    if (name.kind == Kind::None || (table_ != nullptr && text_.empty())) {
      appendOpcode(out, Op::None);
    } else {
      appendString(out, text_);
    }
  }

  const PickleTree& tree_;
  const PickleValue* table_;
  std::unordered_map<int64_t, Written> written_;
  std::string text_;
  size_t expanded_ = 0;
};

void beginRecord(std::string& out) {
  appendOpcode(out, Op::Proto);
  out.push_back(2);
  appendOpcode(out, Op::Mark);
}

// Follows an entry's offset and source.
void endEntry(std::string& out, int64_t start, int64_t end, int64_t tag) {
  appendInt(out, start);
  appendInt(out, end);
  appendOpcode(out, Op::Tuple3);
  appendInt(out, tag);
  appendOpcode(out, Op::Tuple3);
}

void endRecord(std::string& out) {
  appendOpcode(out, Op::Tuple);
  appendOpcode(out, Op::Stop);
}

} // namespace

bool hasStringTable(const char* data, size_t size) {
  try {
    PickleScanner scanner(data, size);
    PickleOp op;
    while (scanner.next(op) &&
           (op.opcode == Op::Proto || op.opcode == Op::Frame ||
            op.opcode == Op::Mark)) {
    }
    return op.str() == kTableMarker;
  } catch (const FormatError&) {
    return false;
  }
}

std::string translateDebugRecord(
    const char* data,
    size_t size,
    const std::vector<TextEdit>& edits) {
  checkLimit(size, kMaxDebugRecordBytes, "a debug record");
  const PickleTree tree(data, size);
  const bool has_table = hasStringTable(data, size);
  const auto top = tree.items(tree.root());
  std::vector<Entry> entries =
      readEntries(tree, has_table ? top[2] : tree.root());
  if (entries.empty()) {
    return emptyDebugRecord();
  }
  followEdits(entries, edits);

  std::string out;
  out.reserve(size);
  beginRecord(out);
  SourceWriter sources(tree, has_table ? &top[1] : nullptr);
  for (const Entry& entry : entries) {
    appendInt(out, entry.code_offset);
    const int64_t length = sources.write(out, entry.source);
    // The runtime indexes the text with these, unchecked.
    const int64_t start = clamp(entry.start, 0, length);
    endEntry(out, start, clamp(entry.end, start, length), entry.tag);
    checkLimit(
        out.size(),
        kMaxExpandedDebugBytes,
        "a debug record with its sources written out");
  }
  endRecord(out);
  return out;
}

std::string writeDebugRecord(const std::vector<SourceLine>& lines) {
  std::string out;
  beginRecord(out);
  for (const SourceLine& line : lines) {
    appendInt(out, static_cast<int64_t>(line.code_offset));
    appendString(out, line.file.empty() ? "" : line.text + "\n");
    if (line.file.empty()) {
      appendOpcode(out, Op::None);
    } else {
      appendString(out, line.file);
    }
    appendInt(out, line.line);
    appendOpcode(out, Op::Tuple3);
    endEntry(out, 0, static_cast<int64_t>(line.text.size()), kNoTag);
  }
  endRecord(out);
  return out;
}

// Runtimes that know string tables read the first item without a check, so
// there is one entry. It lies beyond all code.
std::string emptyDebugRecord() {
  return writeDebugRecord({{std::numeric_limits<int32_t>::max(), "", 0, ""}});
}

} // namespace compat
} // namespace jit
} // namespace torch
