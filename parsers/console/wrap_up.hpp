#pragma once

#include "models/run/wrap_up_order.hpp"
#include "parsers/console/check_sequence.hpp"
#include "parsers/console/collected_lines.hpp"

namespace bootfarm {

/// Goes on at a guest's shell after the verdict: it sees the checks to their end, and collects
/// logs. No verdict waits for it, so it keeps its own deadlines.
class WrapUp {
public:
  WrapUp(const Profile& profile, GuestShell& shell, CheckSequence& checks, EventQueue& out)
      : profile_(&profile), shell_(&shell), checks_(&checks), out_(&out) {}

  void begin(const WrapUpOrder& order, size_t awaited_stage, Duration now);
  bool has_begun() const { return phase_ != Phase::not_begun; }
  bool is_collecting() const { return !files_.empty(); }
  /// No further stage may type, since the shell is needed here.
  bool holds_stages() const { return has_begun() && shell_->is_reached(); }

  /// Gives the bytes without the lines that are collected. None past the limit of those.
  std::optional<std::string> sift(std::string_view bytes, Duration now);
  /// False for the result of a job that is not its own.
  bool take_result(const GuestShell::Result& result, Duration now);
  /// Call it after each line and each probe.
  void go_on(size_t awaited_stage, Duration now);
  std::optional<Duration> wake() const { return due_; }
  /// The deadline has passed.
  void act(Duration now);
  /// The guest will do no more.
  void finish(Duration now);

private:
  enum class Phase : uint8_t { not_begun, finishing, pinging, collecting, done };

  void ping(Duration now);
  void collect_next(Duration now);

  struct File {
    std::string name;
    /// Its end, and the length of all of it.
    std::string tail;
    size_t bytes = 0;
    bool is_whole = false;
  };

  const Profile* profile_;
  GuestShell* shell_;
  CheckSequence* checks_;
  EventQueue* out_;
  Phase phase_ = Phase::not_begun;
  std::optional<Duration> due_;
  /// The stage and the check that the deadline is for.
  std::pair<size_t, size_t> place_{SIZE_MAX, 0};
  bool has_answered_ = false;
  CollectedLines lines_;
  std::vector<File> files_;
  size_t next_file_ = 0;
  size_t collected_bytes_ = 0;
};

} // namespace bootfarm
