#include <torch/csrc/jit/compat/source/editor.h>

namespace torch {
namespace jit {
namespace compat {

size_t Editor::find(size_t first, size_t end, const char* word) const {
  while (first < end && !is(first, word)) {
    ++first;
  }
  return first;
}

size_t Editor::findBeside(size_t from, const char* word) const {
  const uint32_t depth = tokens()[from].depth;
  size_t i = from + 1;
  while (i < tokens().size() && tokens()[i].depth >= depth &&
         !(tokens()[i].depth == depth && is(i, word))) {
    ++i;
  }
  return i;
}

bool Editor::isEdited(size_t token) const {
  return replacements_.count(tokens()[token].offset) > 0;
}

void Editor::replace(size_t first, size_t last, std::string text) {
  const size_t start = tokens()[first].offset;
  replacements_[start] = {tokens()[last].end() - start, std::move(text)};
}

void Editor::insertAfter(size_t last, std::string text) {
  replacements_[tokens()[last].end()] = {0, std::move(text)};
}

void Editor::commentOut() {
  replacements_[tokens()[0].offset] = {0, "#"};
}

std::string Editor::apply(std::vector<TextEdit>& edits) const {
  std::string edited;
  size_t copied = 0;
  for (const auto& entry : replacements_) {
    // In malformed code, two rules may claim the same tokens.
    if (entry.first < copied) {
      continue;
    }
    edited.append(source(), copied, entry.first - copied);
    edited += entry.second.text;
    edits.push_back(
        {entry.first, entry.second.removed, entry.second.text.size()});
    copied = entry.first + entry.second.removed;
  }
  edited.append(source(), copied, std::string::npos);
  return edited;
}

} // namespace compat
} // namespace jit
} // namespace torch
