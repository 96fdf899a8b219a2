#include "parsers/suggestion.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "models/text.hpp"

namespace bootfarm {
namespace {

size_t edit_distance(std::string_view left, std::string_view candidate) {
  const std::string right = lower_case(candidate.substr(0, 64));
  std::vector<size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : left) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i)
      diagonal = std::exchange(
          row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (c == right[i - 1] ? 0 : 1)}));
  }
  return row.back();
}

} // namespace

std::string suggest(std::string_view typed, const std::vector<std::string_view>& valid) {
  const std::string lower = lower_case(typed.substr(0, 64));
  const auto nearest = std::min_element(valid.begin(), valid.end(), [&](auto a, auto b) {
    return edit_distance(lower, a) < edit_distance(lower, b);
  });
  if (nearest != valid.end() &&
      edit_distance(lower, *nearest) <= std::min<size_t>(2, lower.size() / 2))
    return fmt::format("did you mean '{}'?", *nearest);
  return fmt::format("use one of: {}", fmt::join(valid, ", "));
}

} // namespace bootfarm
