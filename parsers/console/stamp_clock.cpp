#include "parsers/console/stamp_clock.hpp"

#include <algorithm>
#include <utility>
#include "parsers/console/dialects/linux.hpp"

namespace bootfarm {
namespace {

// The coarsest clock that is polled.
constexpr Duration clock_step = 1s;
constexpr size_t longest_prefix = 40;

} // namespace

void StampClock::add_output(std::string_view bytes, Stream& stream) {
  while (!bytes.empty()) {
    const auto piece = bytes.substr(0, std::min(bytes.find('\n'), bytes.size() - 1) + 1);
    bytes.remove_prefix(piece.size());
    line_start_ += piece.substr(0, longest_prefix - line_start_.size());
    const auto prefix = find_kernel_prefix(line_start_);
    const bool is_stamped = prefix && prefix->time >= now_;
    if (is_stamped) {
      now_ = last_stamp_ = *prefix->time;
      base_.reset();
    }
    has_unstamped_ = !is_stamped;
    stream.push_back({StreamItem::Kind::bytes, {now_, {}, is_stamped}, std::string(piece)});
    if (piece.ends_with('\n'))
      line_start_.clear();
  }
}

void StampClock::add_reading(Duration machine_time, Stream& stream) {
  base_ = base_.value_or(machine_time);
  const Duration at_least = last_stamp_ + machine_time - *base_ - clock_step;
  // A deadline that follows a line without a stamp starts at the next tick. That has to come, and
  // to lie after the line.
  if (std::exchange(has_unstamped_, false))
    after_unstamped_ = after_unstamped_.value_or(at_least + 3 * clock_step);
  const auto due = after_unstamped_ ? after_unstamped_ : wake_;
  if (!due || at_least < *due)
    return;
  now_ = std::max(now_, *due);
  stream.push_back({StreamItem::Kind::tick, {now_}});
  (after_unstamped_ ? after_unstamped_ : wake_).reset();
}

} // namespace bootfarm
