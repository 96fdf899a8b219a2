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
  bool add(const std::string& source);

  /// For ASCII text only, since other letters fold to its.
  bool may_match(std::string_view text) const;

private:
  /// In lower case, and sorted by their first four bytes.
  std::vector<std::pair<uint32_t, std::string>> words_;
  /// By a hash of those.
  std::vector<uint8_t> starts_ = std::vector<uint8_t>(size_t{1} << 14U);
};

} // namespace bootfarm
