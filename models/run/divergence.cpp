#include "models/run/divergence.hpp"

#include <algorithm>
#include <span>

namespace bootfarm {
namespace {

std::vector<Divergence::Line> timed_lines(const Stream& stream) {
  std::vector<Divergence::Line> lines;
  // What is collected is no part of the experiment.
  for (const StreamItem& item : std::span(
           stream.begin(), std::ranges::find(stream, StreamItem::Kind::wrap_up, &StreamItem::kind)))
    for (size_t i = 0; item.kind == StreamItem::Kind::bytes && i < item.data.size(); ++i) {
      if (lines.empty() || lines.back().text.ends_with('\n'))
        lines.emplace_back();
      lines.back().text += item.data[i];
      lines.back().at = item.stamp.at;
    }
  return lines;
}

} // namespace

std::optional<Divergence> find_divergence(const Stream& original, const Stream& replay,
                                          bool in_time_too) {
  const auto before = timed_lines(original);
  const auto after = timed_lines(replay);
  const auto [left, right] =
      std::ranges::mismatch(before, after, [&](const auto& a, const auto& b) {
        return a.text == b.text && (!in_time_too || a.at == b.at);
      });
  if (left == before.end() && right == after.end())
    return std::nullopt;
  return Divergence{static_cast<uint64_t>(left - before.begin() + 1),
                    left == before.end() ? std::nullopt : std::optional(*left),
                    right == after.end() ? std::nullopt : std::optional(*right)};
}

} // namespace bootfarm
