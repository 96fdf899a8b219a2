#pragma once

#include <span>

#include "models/run/run_spec.hpp"
#include "parsers/console/boot_tracker.hpp"
#include "parsers/console/crash_parser.hpp"
#include "parsers/console/diagnosis.hpp"
#include "parsers/console/line_assembler.hpp"
#include "parsers/console/measure_watch.hpp"
#include "parsers/console/restart_timer.hpp"
#include "parsers/console/stage_tracker.hpp"
#include "parsers/console/tap_line.hpp"
#include "parsers/console/wire.hpp"
#include "parsers/console/wrap_up.hpp"

namespace bootfarm {

/// Turns one run's stream into events. They depend on the bytes and their times, never on how the
/// bytes were cut into reads, nor on which ticks came between them.
class ConsoleParser {
public:
  /// `rules` must outlive the parser. `live` is false when no guest hears what is typed.
  ConsoleParser(const ConsoleRules& rules, bool live, RunTerms terms = {});
  ConsoleParser(const ConsoleParser&) = delete;
  ConsoleParser& operator=(const ConsoleParser&) = delete;

  Parsed parse(std::span<const StreamItem> items);

private:
  void take(const StreamItem& item);
  void take_bytes(const StreamItem& item);
  void sift_line(const Line& line);
  void take_trace_line(const Line& line);
  bool is_routine(const Line& line) const;
  void take_line(const Line& line);
  void look_for_start(const Line& line, const Reading& reading);
  void note_signs(const Line& line, const Reading& reading);
  void follow_boots(const Line& line, const Reading& reading, size_t stages_before);
  void start_over(const Line& line, BootTracker::Restart restart);
  void take_reset_report();
  bool tell_of_reset(event::Reset reset, const Stamp& stamp);
  void follow_dialogue(const Line& line, bool may_be_leftover);
  void follow_promises(const Line& line);
  void move_on();
  void restart();
  bool are_services_shown() const;
  void end_stream(const StreamItem& item);
  event::End end_as_of_now() const;
  void overflow(std::string_view what);
  void catch_up(Duration to);
  std::optional<Duration> next_look() const;
  std::optional<Duration> next_wake() const;

  const ConsoleRules* rules_;
  bool live_;
  RunTerms terms_;
  EventQueue out_;
  LineAssembler lines_;
  InputSender input_;
  PatternWatch watched_;
  MeasureWatch measures_;
  GuestShell shell_;
  CheckSequence checks_;
  WrapUp wrap_up_;
  BootPlan plan_;
  RestartTimer restart_timer_;
  StageTracker stages_;
  Diagnosis diagnosis_;
  CrashParser crashes_;
  BootTracker boots_;
  TapReader tap_;
  WireDecoder trace_;

  /// How the boot stood before the last line that may have begun another.
  std::optional<event::End> before_next_boot_;
  /// The line that reached the first stage, until it is finished.
  uint64_t first_stage_id_ = 0;
  /// The same for the latest stage, and how many were reached before that line.
  uint64_t last_stage_id_ = 0;
  size_t stages_before_line_ = 0;
  Stamp now_;
  /// The moment that the parser is acting at, which is before `now_` while it catches up.
  Duration acting_at_{};
  Stamp last_output_;
  uint64_t bytes_ = 0;
  uint64_t finished_lines_ = 0;
  /// The oldest text on an unfinished line that has not been looked at.
  std::optional<Stamp> unseen_since_;
  bool has_systemd_ = false;
  /// Whether a failed service would show, if the console has said so either way.
  std::optional<bool> shows_services_;
  bool rested_ = true;
  bool overflowed_ = false;
  bool is_ending_ = false;
  /// The last line was still growing when the farm or a reset ended it.
  bool is_cut_short_ = false;
  /// The last reset was a planned one, and was counted at the kernel's farewell.
  bool is_reset_announced_ = false;
  /// The length of the console at the machine's last report of a reset.
  std::optional<uint64_t> bytes_at_reset_;
};

} // namespace bootfarm
