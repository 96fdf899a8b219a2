#include "parsers/console/saved_log.hpp"

#include <algorithm>
#include <utility>

#include "models/limits.hpp"
#include "models/text.hpp"
#include "parsers/console/dialects/linux.hpp"
#include "parsers/console/escape_filter.hpp"
#include "parsers/console/log_repair.hpp"

namespace bootfarm {
namespace {

/// What the guest says when it sets the clock that stamps its own journal.
bool sets_clock(std::string_view line) {
  static const Pattern setting(
      R"((?i)clock synchronization|clock (?:change detected|was stepped|wrong by|stepped)|time (?:has been|was) (?:changed|set)|(?:sett?ing|set|step(?:ped|ping)?) (?:the )?(?:system |local )?(?:time|clock))"
      R"(|system (?:clock )?time (?:unset|before|advanced)|time disparity|ntpd\S* time reset)");
  return setting.matches(line);
}

} // namespace

std::string LogLines::feed(std::string_view bytes) {
  std::string text;
  text.reserve(partial_.size() + bytes.size());
  take_lines(bytes, text);
  if (partial_.size() > limits::line_bytes)
    look_for_cr(text);
  if (partial_.size() > limits::line_bytes)
    text += std::exchange(partial_, {});
  return text;
}

std::string LogLines::finish() {
  std::string text;
  look_for_cr(text);
  take_line(partial_, text);
  return text;
}

void LogLines::take_lines(std::string_view bytes, std::string& text) {
  std::string mended;
  if (ends_with_cr_) {
    std::ranges::replace(mended = bytes, '\r', '\n');
    bytes = mended;
  }
  for (size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    const auto rest = bytes.substr(0, end + 1);
    take_line(partial_.empty() ? rest : partial_.append(rest), text);
    bytes.remove_prefix(rest.size());
    partial_.clear();
  }
  partial_.append(bytes);
}

void LogLines::look_for_cr(std::string& text) {
  if (started_ || partial_.find('\r') == std::string::npos)
    return;
  ends_with_cr_ = true;
  take_lines(std::exchange(partial_, {}), text);
}

void LogLines::take_line(std::string_view line, std::string& text) {
  if (!std::exchange(started_, true))
    line = without_bom(line);
  const std::string entry = is_lava_entry(line) ? from_lava(line) : "";
  line = entry.empty() ? line : entry;
  const auto repaired = repair_line(line);
  text += repaired ? *repaired : line;
}

Stream LogClock::stamp(std::string_view lines) {
  Stream stream;
  stream.reserve(lines.size() / 48);
  while (!lines.empty()) {
    const auto line = lines.substr(0, std::min(lines.find('\n'), lines.size() - 1) + 1);
    take_console_line(line, stream);
    lines.remove_prefix(line.size());
  }
  return stream;
}

void LogClock::follow_logger(const LoggerPrefix& prefix, std::string_view message, Stream& stream) {
  // No capture is silent for longer, so the logger's clock has been set.
  constexpr int longest_silence_days = 30;
  static const Pattern new_year(R"(Jan +0?1\b|\b0?1[-/. ](?:0?1|Jan)\b)");
  Duration step = prefix.time - last_clock_.value_or(prefix.time);
  const bool has_dates = std::min(prefix.date.size(), last_date_.size()) > 1;
  bool is_set = false;
  if (last_clock_ && has_dates && prefix.date != last_date_) {
    const int days = days_between(last_date_, prefix.date).value_or(0);
    step += days * 24h;
    // A board without a battery wakes at midnight on the first of January.
    is_set = days <= 0 || days > longest_silence_days ||
             (*last_clock_ < 1h && step > 1h && new_year.matches(last_date_));
  } else if (prefix.is_time_of_day && !has_dates && step < -2h) {
    // Midnight has passed. A smaller step back is the end of summer time, or a correction.
    step += 24h;
  }
  // The word of it comes just before the step, or just after.
  is_set =
      is_set || step < -2s || (step > 10s && (sets_clock(message) || sets_clock(last_message_)));
  if (is_set)
    stream.push_back({StreamItem::Kind::clock_set, {now_}});
  else
    now_ += std::max(step, Duration{});
  last_clock_ = prefix.time;
  last_date_ = prefix.date;
  last_message_ = is_set ? "" : message;
}

/// A kernel that a stage waits for counts its time from zero again.
void LogClock::look_for_next_kernel(std::string_view message, Duration kernel_time) {
  const auto& markers = rules_->markers;
  const auto stage =
      std::find_if(markers.begin() + static_cast<ptrdiff_t>(next_banner_stage_), markers.end(),
                   [&](const auto& own) { return own.front().matches(message); });
  if (stage == markers.end())
    return;
  if (has_kernel_ && base_ + kernel_time < now_)
    base_ = now_;
  next_banner_stage_ = stage - markers.begin() + 1;
}

void LogClock::take_console_line(std::string_view line, Stream& stream) {
  // Most lines start with the kernel's stamp, and nothing after that matters here.
  if (const auto own =
          line.starts_with("[ ") && !logger_stamps_all_ ? find_kernel_prefix(line) : std::nullopt;
      own && own->span.begin == 0 && own->time)
    return add_stamped(line, *own, stream);
  std::string clean;
  EscapeFilter filter;
  for (auto head = line.substr(0, 256); !head.empty() && clean.empty();)
    while (filter.take_line(head, clean) == 0 && !filter.take_answer().empty())
      continue;
  const auto own = find_message_prefix(clean);
  // Zephyr's stamp looks much like a logger's.
  if (const auto logger = own && own->first.span.begin == 0 && !logger_stamps_all_
                              ? std::nullopt
                              : find_logger_prefix(clean);
      logger && (last_clock_ || now_ == Duration{})) {
    const std::string_view message = std::string_view(clean).substr(logger->length);
    logger_stamps_all_ = logger_stamps_all_ || find_message_prefix(message);
    follow_logger(*logger, message, stream);
    return add(line, true, stream);
  }
  if (logger_stamps_all_ || !own || !own->first.time)
    return add(line, false, stream);
  // What stands before a message was printed at some time before it.
  if (const auto raw = own->first.span.begin > 0 ? own->second(line, 0) : std::nullopt) {
    add(line.substr(0, raw->span.begin), false, stream);
    line.remove_prefix(raw->span.begin);
  }
  add_stamped(line, {{0, own->first.span.end - own->first.span.begin}, own->first.time}, stream);
}

void LogClock::add_stamped(std::string_view line, const MessagePrefix& prefix, Stream& stream) {
  const Duration own_time = prefix.time.value_or(0s);
  if (const auto message = line.substr(std::min(prefix.span.end, line.size()));
      message.starts_with("Linux version ")) {
    look_for_next_kernel(message, own_time);
    has_kernel_ = true;
  }
  // The clock times so far were a header's or the firmware's own.
  last_clock_.reset();
  const bool in_order = base_ + own_time >= now_;
  now_ = std::max(now_, base_ + own_time);
  add(line, in_order, stream);
}

[[gnu::flatten]] void LogClock::add(std::string_view bytes, bool exact, Stream& stream) const {
  const Stamp stamp{now_, {}, exact};
  if (!stream.empty() && stream.back().stamp == stamp &&
      stream.back().kind == StreamItem::Kind::bytes)
    stream.back().data.append(bytes);
  else if (!bytes.empty())
    stream.push_back({StreamItem::Kind::bytes, stamp, std::string(bytes)});
}

} // namespace bootfarm
