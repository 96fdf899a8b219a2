#include "parsers/literal_filter.hpp"

#include <strings.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include <re2/filtered_re2.h>

namespace bootfarm {
namespace {

constexpr int start_bytes = 4;
// Each costs a question to RE2 that is as long as the list.
constexpr size_t most_words = 200;

/// Letters in either case give the same.
uint32_t start_at(const char* text) {
  uint32_t bytes = 0;
  std::memcpy(&bytes, text, start_bytes);
  return bytes | 0x20202020U;
}

size_t slot_of(uint32_t start) {
  return (start * 0x9e3779b1U) >> 18U;
}

/// Words of which every match holds at least one; none if there are no such.
std::vector<std::string> needed_words(const std::string& source) {
  re2::FilteredRE2 filter(start_bytes);
  int id = 0;
  filter.Add(source, RE2::Quiet, &id);
  std::vector<std::string> words;
  filter.Compile(&words);
  // Those that a text may hold and still not match. The shortest go first, as the least telling.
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

bool LiteralFilter::add(const std::string& source) {
  const auto needed = needed_words(source);
  for (const std::string& word : needed) {
    const std::pair entry{start_at(word.data()), word};
    words_.insert(std::ranges::lower_bound(words_, entry), entry);
    starts_[slot_of(entry.first)] = 1;
  }
  return !needed.empty();
}

bool LiteralFilter::may_match(std::string_view text) const {
  if (text.size() < start_bytes)
    return false;
  const uint8_t* const starts = starts_.data();
  const char* const end = text.data() + text.size();
#pragma GCC unroll 4
  for (const char* at = text.data(); at <= end - start_bytes; ++at) {
    const uint32_t start = start_at(at);
    if (starts[slot_of(start)] == 0) [[likely]]
      continue;
    for (const auto& [own, word] :
         std::ranges::equal_range(words_, start, {}, [](const auto& entry) { return entry.first; }))
      if (word.size() <= static_cast<size_t>(end - at) &&
          strncasecmp(at, word.data(), word.size()) == 0)
        return true;
  }
  return false;
}

} // namespace bootfarm
