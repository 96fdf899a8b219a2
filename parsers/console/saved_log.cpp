#include "parsers/console/saved_log.hpp"

#include <algorithm>
#include <utility>

#include <yaml-cpp/yaml.h>

#include "models/limits.hpp"
#include "models/text.hpp"
#include "parsers/console/escape_filter.hpp"
#include "parsers/console/prefixes.hpp"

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

Stream SavedLog::feed(std::string_view bytes) {
  Stream stream;
  stream.reserve(bytes.size() / 48);
  take_lines(bytes, stream);
  if (partial_.size() > limits::line_bytes)
    look_for_cr(stream);
  if (partial_.size() > limits::line_bytes) {
    take_console_line(partial_, stream);
    partial_.clear();
  }
  return stream;
}

Stream SavedLog::finish() {
  Stream stream;
  look_for_cr(stream);
  take_line(partial_, stream);
  stream.push_back({StreamItem::Kind::exit, {now_, {}, false}, {}});
  return stream;
}

void SavedLog::take_lines(std::string_view bytes, Stream& stream) {
  std::string mended;
  if (ends_with_cr_) {
    std::ranges::replace(mended = bytes, '\r', '\n');
    bytes = mended;
  }
  for (size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    const auto rest = bytes.substr(0, end + 1);
    take_line(partial_.empty() ? rest : partial_.append(rest), stream);
    bytes.remove_prefix(rest.size());
    partial_.clear();
  }
  partial_.append(bytes);
}

void SavedLog::look_for_cr(Stream& stream) {
  if (started_ || partial_.find('\r') == std::string::npos)
    return;
  ends_with_cr_ = true;
  take_lines(std::exchange(partial_, {}), stream);
}

void SavedLog::take_line(std::string_view line, Stream& stream) {
  if (!std::exchange(started_, true))
    line = without_bom(line);
  if (!line.starts_with(R"(- {"dt": ")"))
    return take_console_line(line, stream);
  // An empty line for the others keeps the line numbers right.
  take_console_line(from_lava(line).value_or("\n"), stream);
}

Duration SavedLog::logger_time(Duration clock) {
  Duration step = clock - last_clock_.value_or(clock);
  if (step < -12h)
    step += 24h;
  last_clock_ = clock;
  return now_ + std::max(step, Duration{});
}

void SavedLog::take_console_line(std::string_view line, Stream& stream) {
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
    now_ = logger_time(logger->time);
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

void SavedLog::add_stamped(std::string_view line, Duration kernel_time, Stream& stream) {
  // The clock times so far were a header's or the firmware's own.
  last_clock_.reset();
  const bool in_order = kernel_time >= now_;
  now_ = std::max(now_, kernel_time);
  add(line, in_order, stream);
}

void SavedLog::add(std::string_view bytes, bool exact, Stream& stream) const {
  const Stamp stamp{now_, {}, exact};
  if (!stream.empty() && stream.back().stamp == stamp)
    stream.back().data.append(bytes);
  else if (!bytes.empty())
    stream.push_back({StreamItem::Kind::bytes, stamp, std::string(bytes)});
}

} // namespace bootfarm
