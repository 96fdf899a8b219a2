#pragma once

#include <optional>

#include "models/run/stream.hpp"
#include "parsers/console/dialects/dialect.hpp"
#include "parsers/console/logger_prefix.hpp"
#include "parsers/console/rules.hpp"

namespace bootfarm {

/// Makes whole console lines of a saved log's bytes, whatever its line ends. Of a LAVA job log, it
/// takes the device's lines.
class LogLines {
public:
  std::string feed(std::string_view bytes);
  std::string finish();

private:
  void take_lines(std::string_view bytes, std::string& text);
  void look_for_cr(std::string& text);
  void take_line(std::string_view line, std::string& text);

  std::string partial_;
  bool started_ = false;
  /// It has no LF at all. Beside an LF, a CR only returns to the start of the same line.
  bool ends_with_cr_ = false;
};

/// Makes a run's stream of one boot's lines, timed by their own timestamps: a logger's if they
/// have them, else the system's.
class LogClock {
public:
  explicit LogClock(const ConsoleRules& rules) : rules_(&rules) {}

  Stream stamp(std::string_view lines);
  StreamItem end() const { return {StreamItem::Kind::exit, {now_, {}, false}, {}}; }

private:
  void take_console_line(std::string_view line, Stream& stream);
  void follow_logger(const LoggerPrefix& prefix, std::string_view message, Stream& stream);
  void look_for_next_kernel(std::string_view message, Duration kernel_time);
  void add_stamped(std::string_view line, const MessagePrefix& prefix, Stream& stream);
  void add(std::string_view bytes, bool exact, Stream& stream) const;

  const ConsoleRules* rules_;
  std::optional<Duration> last_clock_;
  std::string last_date_;
  std::string last_message_;
  /// It has stamped a kernel message, so it is no mere header.
  bool logger_stamps_all_ = false;
  Duration now_{};
  /// When the running kernel started, and the first stage that another one's banner could reach.
  Duration base_{};
  size_t next_banner_stage_ = 0;
  bool has_kernel_ = false;
};

/// Both in one, for a log that is read as a single boot.
class SavedLog {
public:
  explicit SavedLog(const ConsoleRules& rules) : clock_(rules) {}

  Stream feed(std::string_view bytes) { return clock_.stamp(lines_.feed(bytes)); }

  Stream finish() {
    Stream stream = clock_.stamp(lines_.finish());
    stream.push_back(clock_.end());
    return stream;
  }

private:
  LogLines lines_;
  LogClock clock_;
};

} // namespace bootfarm
