#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bootfarm {

/// Clears most lines without running an expression: a pattern cannot match a text that lacks the
/// words which every match of it holds.
class LiteralFilter {
public:
  /// False if the pattern needs no such word. The filter then says nothing of it.
  bool add(const std::string& source, size_t id = 0);

  /// For ASCII text only, since other letters fold to its.
  bool may_match(std::string_view text) const;
  /// The ids of the patterns that may match, in order.
  std::vector<size_t> candidates(std::string_view text) const;

  static constexpr size_t shortest_word = 5;

private:
  struct Word {
    /// Its four bytes at `offset`.
    uint32_t start = 0;
    size_t offset = 0;
    std::string text;
    size_t id = 0;

    bool stands_at(std::string_view line, size_t at) const;
  };

  bool has_word_at(std::string_view text, size_t at) const;

  /// Sorted by start.
  std::vector<Word> words_;
  /// By a hash of the start.
  std::vector<uint8_t> starts_ = std::vector<uint8_t>(size_t{1} << 16U);
};

} // namespace bootfarm
