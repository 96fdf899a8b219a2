#include "parsers/console/saved_log.hpp"

#include <algorithm>
#include <utility>

#include <yaml-cpp/yaml.h>

#include "models/limits.hpp"
#include "models/text.hpp"
#include "parsers/console/dialects/linux.hpp"
#include "parsers/console/escape_filter.hpp"

namespace bootfarm {
namespace {

/// A line of a LAVA job log as a logger would have written it. None for LAVA's own messages.
std::optional<std::string> from_lava(std::string_view line) {
  try {
    const YAML::Node entry = YAML::Load(std::string(line))[0];
    if (entry["lvl"].as<std::string>() == "target")
      return entry["dt"].as<std::string>() + " " + entry["msg"].as<std::string>() + "\n";
    return std::nullopt;
  } catch (const YAML::Exception&) {
    // A torn entry may still hold a panic.
    return std::string(line);
  }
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
  // An empty line for LAVA's own messages keeps the line numbers right.
  if (line.starts_with(R"(- {"dt": ")"))
    text += from_lava(line).value_or("\n");
  else
    text += line;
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

Duration LogClock::logger_time(const LoggerPrefix& prefix) {
  // No capture is silent for longer, so the logger's clock has been set.
  constexpr int longest_silence_days = 30;
  Duration step = prefix.time - last_clock_.value_or(prefix.time);
  const bool has_dates = std::min(prefix.date.size(), last_date_.size()) > 1;
  if (last_clock_ && has_dates && prefix.date != last_date_) {
    const int days = days_between(last_date_, prefix.date).value_or(0);
    step = days > 0 && days <= longest_silence_days ? step + days * 24h : 0s;
  } else if (prefix.is_time_of_day && !has_dates && step < -2h) {
    // Midnight has passed. A smaller step back is the end of summer time, or a correction.
    step += 24h;
  }
  last_clock_ = prefix.time;
  last_date_ = prefix.date;
  return now_ + std::max(step, Duration{});
}

void LogClock::take_console_line(std::string_view line, Stream& stream) {
  // Most lines start with the kernel's stamp, and nothing after that matters here.
  if (const auto own =
          line.starts_with("[ ") && !logger_stamps_all_ ? find_kernel_prefix(line) : std::nullopt;
      own && own->span.begin == 0 && own->time)
    return add_stamped(line, *own->time, stream);
  std::string clean;
  EscapeFilter filter;
  for (auto head = line.substr(0, 256); !head.empty() && clean.empty();)
    filter.take_line(head, clean);
  const auto kernel = logger_stamps_all_ ? std::nullopt : find_kernel_prefix(clean);
  if (const auto logger = find_logger_prefix(clean);
      logger && (last_clock_ || now_ == Duration{})) {
    logger_stamps_all_ =
        logger_stamps_all_ || find_kernel_prefix(std::string_view(clean).substr(logger->length));
    now_ = logger_time(*logger);
    return add(line, true, stream);
  }
  if (!kernel || !kernel->time)
    return add(line, false, stream);
  // What stands before a kernel message was printed at some time before it.
  if (const auto raw = kernel->span.begin > 0 ? find_kernel_prefix(line) : std::nullopt) {
    add(line.substr(0, raw->span.begin), false, stream);
    line.remove_prefix(raw->span.begin);
  }
  add_stamped(line, *kernel->time, stream);
}

void LogClock::add_stamped(std::string_view line, Duration kernel_time, Stream& stream) {
  // The clock times so far were a header's or the firmware's own.
  last_clock_.reset();
  const bool in_order = kernel_time >= now_;
  now_ = std::max(now_, kernel_time);
  add(line, in_order, stream);
}

void LogClock::add(std::string_view bytes, bool exact, Stream& stream) const {
  const Stamp stamp{now_, {}, exact};
  if (!stream.empty() && stream.back().stamp == stamp)
    stream.back().data.append(bytes);
  else if (!bytes.empty())
    stream.push_back({StreamItem::Kind::bytes, stamp, std::string(bytes)});
}

} // namespace bootfarm
