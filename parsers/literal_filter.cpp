#include "parsers/literal_filter.hpp"

#include <strings.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <set>

#include <re2/filtered_re2.h>

namespace bootfarm {
namespace {

constexpr int start_bytes = 4;
// Then a look at every other place of a text meets its first byte or its second.
static_assert(LiteralFilter::shortest_word == start_bytes + 1);
// Each costs a question to RE2 that is as long as the list.
constexpr size_t most_words = 200;
// So many words with one start are tried. Past that, the expression is quicker.
constexpr size_t most_tried = 40;

/// Letters in either case give the same.
uint32_t start_at(const char* text) {
  uint32_t bytes = 0;
  std::memcpy(&bytes, text, start_bytes);
  return bytes | 0x20202020U;
}

size_t slot_of(uint32_t start) {
  return (start * 0x9e3779b1U) >> 16U;
}

/// Where the five bytes of a word start that a console is least likely to have by chance.
size_t rarest_place(std::string_view word) {
  constexpr std::string_view commonest_first = " etirnosadclpm:ufg0";
  const auto rarity = [&](size_t place) {
    size_t sum = 0;
    for (const char c : word.substr(place, LiteralFilter::shortest_word))
      sum += std::min(commonest_first.find(c), commonest_first.size());
    return sum;
  };
  size_t best = 0;
  for (size_t place = 1; place + start_bytes < word.size(); ++place)
    best = rarity(place) > rarity(best) ? place : best;
  return best;
}

/// Words of which every match holds at least one; none if there are no such.
std::vector<std::string> needed_words(const std::string& source) {
  re2::FilteredRE2 filter(LiteralFilter::shortest_word);
  int id = 0;
  filter.Add(source, RE2::Quiet, &id);
  std::vector<std::string> words;
  filter.Compile(&words);
  // A text may hold these words and still not match. The shortest go first, as the least telling.
  std::vector<int> harmless;
  const auto could_match = [&] {
    std::vector<int> patterns;
    filter.AllPotentials(harmless, &patterns);
    return !patterns.empty();
  };
  std::vector<std::string> needed;
  if (could_match() || words.size() > most_words)
    return needed;
  std::vector<int> order(words.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](int word) { return std::pair(words[word].size(), words[word]); });
  for (const int word : order) {
    harmless.push_back(word);
    if (could_match()) {
      harmless.pop_back();
      needed.push_back(words[word]);
    }
  }
  return needed;
}

} // namespace

bool LiteralFilter::add(const std::string& source, size_t id) {
  const auto needed = needed_words(source);
  for (const std::string& text : needed) {
    for (const size_t place = rarest_place(text); const size_t offset : {place, place + 1}) {
      const Word word{start_at(&text[offset]), offset, text, id};
      words_.insert(std::ranges::lower_bound(words_, word.start, {}, &Word::start), word);
      starts_[slot_of(word.start)] = 1;
    }
  }
  return !needed.empty();
}

bool LiteralFilter::Word::stands_at(std::string_view line, size_t at) const {
  return at >= offset && text.size() <= line.size() - (at - offset) &&
         strncasecmp(&line[at - offset], text.data(), text.size()) == 0;
}

std::vector<size_t> LiteralFilter::candidates(std::string_view text) const {
  std::set<size_t> ids;
  for (size_t at = 0; at + start_bytes <= text.size(); at += 2)
    if (const uint32_t start = start_at(&text[at]); starts_[slot_of(start)] != 0)
      for (auto word = std::ranges::lower_bound(words_, start, {}, &Word::start);
           word != words_.end() && word->start == start; ++word)
        if (word->stands_at(text, at))
          ids.insert(word->id);
  return {ids.begin(), ids.end()};
}

bool LiteralFilter::has_word_at(std::string_view text, size_t at) const {
  const uint32_t start = start_at(&text[at]);
  auto word = std::ranges::lower_bound(words_, start, {}, &Word::start);
  for (size_t tried = 0; word != words_.end() && word->start == start; ++word, ++tried)
    if (tried == most_tried || word->stands_at(text, at))
      return true;
  return false;
}

[[gnu::flatten]] bool LiteralFilter::may_match(std::string_view text) const {
  const uint8_t* const starts = starts_.data();
  const char* const bytes = text.data();
  for (size_t at = 0; at + start_bytes <= text.size(); at += 2)
    if (starts[slot_of(start_at(bytes + at))] != 0 && has_word_at(text, at)) [[unlikely]]
      return true;
  return false;
}

} // namespace bootfarm
