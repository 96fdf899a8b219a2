#pragma once

#include <optional>

#include "models/run/stream.hpp"

namespace bootfarm {

/// Makes a run's stream of a saved console, timed by the log's own timestamps: a logger's if it
/// has them, else the kernel's. Of a LAVA job log, it takes the target's lines.
class SavedLog {
public:
  Stream feed(std::string_view bytes);
  Stream finish();

private:
  void take_lines(std::string_view bytes, Stream& stream);
  void look_for_cr(Stream& stream);
  void take_line(std::string_view line, Stream& stream);
  void take_console_line(std::string_view line, Stream& stream);
  Duration logger_time(Duration clock);
  void add_stamped(std::string_view line, Duration kernel_time, Stream& stream);
  void add(std::string_view bytes, bool exact, Stream& stream) const;

  std::string partial_;
  bool started_ = false;
  /// It has no LF at all. Beside an LF, a CR only returns to the start of the same line.
  bool ends_with_cr_ = false;
  std::optional<Duration> last_clock_;
  /// It has stamped a kernel message, so it is no mere header.
  bool logger_stamps_all_ = false;
  Duration now_{};
};

} // namespace bootfarm
