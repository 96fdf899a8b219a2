#pragma once

#include <optional>
#include <string_view>

#include "models/time.hpp"

namespace bootfarm {

/// What a serial logger, or a CI system's log, puts before each line.
struct LoggerPrefix {
  size_t length = 0;
  /// The time of day, or the time since the logger started.
  Duration time{};
  /// As it is written, if there is one.
  std::string_view date;
  bool is_time_of_day = true;
};

/// The days from one date to a later one, both as loggers write them. Where day and month may stand
/// either way round, it takes the shorter span. None if the second is no later date.
std::optional<int> days_between(std::string_view earlier, std::string_view later);

std::optional<LoggerPrefix> find_logger_prefix(std::string_view line);

} // namespace bootfarm
