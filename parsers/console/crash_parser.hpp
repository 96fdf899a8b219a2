#pragma once

#include <map>
#include <unordered_set>

#include "parsers/console/diagnosis.hpp"
#include "parsers/console/event_queue.hpp"
#include "parsers/console/input_sender.hpp"
#include "parsers/console/reading.hpp"
#include "parsers/console/rules.hpp"

namespace bootfarm {

/// Turns the dialects' reports, and the profile's bans, into findings and failures. A report is
/// followed to its end for its signature and its excerpt. Each dialect may have one open, so that
/// one system's trouble does not cut another's short.
class CrashParser {
public:
  /// Where the boot stands as a line comes.
  struct Progress {
    size_t awaited_stage = 0;
    bool may_be_leftover = false;
  };

  CrashParser(const ConsoleRules& rules, const InputSender& input, const Diagnosis& diagnosis,
              EventQueue& out)
      : rules_(&rules), input_(&input), diagnosis_(&diagnosis), out_(&out) {}

  void observe(const Line& line, std::optional<Headline> headline, Progress progress);

  /// All that `observe` does with a kernel message that is no trouble, while no report is open.
  void note_time(const Line& line) {
    kernel_is_marked_ = kernel_is_marked_ || line.from_kernel;
    newest_kernel_time_ = std::max(newest_kernel_time_, line.kernel_time.value_or(0s));
  }

  bool is_following() const { return !open_.empty(); }
  /// When an open report next counts as over, if no more of it comes.
  std::optional<Duration> patience() const;
  /// The time is known again. The lines of unknown time may have come as late as this.
  void regain_time(Duration now);
  void close(Duration due_by = Duration::max());

  /// A new boot may repeat the last one's messages to the microsecond.
  void forget_boot();

private:
  struct Report {
    Headline headline;
    Finding finding;
    std::optional<EventQueue::Place> failure;
    /// An allowed report is followed too, or its later headlines would count as new.
    bool allowed = false;
    bool needs_detail = false;
    /// A rule has named it.
    bool is_named = false;
    bool is_over = false;
    /// Its own lines have the kernel's prefix, with this caller if the kernel prints them.
    bool is_stamped = false;
    std::string caller;
    Dialect::StackReader stack;
    /// A bit for each detail that it has.
    uint32_t details = 0;
    size_t taken_in = 0;
    size_t lines = 0;
    Stamp opened;
    bool is_timed = true;
    Duration waits_from{};
    Duration last_line{};

    Duration patience() const;
  };

  const ConsoleRules::Ban* find_ban(const Line& line, size_t stage) const;
  void observe_unfinished(const Line& line, Headline headline, Progress progress);
  bool allows(const Line& line) const {
    return rules_->allows(line) || rules_->stage_allows(line, awaited_stage_, false);
  }
  bool is_replay(const Line& line);
  bool is_taken_in(const Line& line, const Headline& headline);
  bool pairs_with_signal(const Line& line, const Headline& headline);
  bool is_aftermath(const Line& line, const Headline& headline) const;
  bool is_consequence(const Line& line, const Headline& panic) const;
  bool add_cause(Headline& headline) const;
  void open(const Line& line, Headline headline, const ConsoleRules::Ban* ban, Progress progress);
  void follow(Report& report, const Line& line, const ConsoleRules::Ban* ban);
  void add_details(Report& report, const Line& line);
  void excuse(Report& report);
  void close_finished();

  const ConsoleRules* rules_;
  const InputSender* input_;
  const Diagnosis* diagnosis_;
  EventQueue* out_;
  size_t awaited_stage_ = 0;
  std::vector<Report> open_;
  /// The kernel's last report but for a panic.
  struct Earlier {
    uint64_t line = 0;
    Duration last_line{};
    std::string excerpt;
  };
  std::optional<Earlier> earlier_;
  /// The last line of the last report of each kind.
  std::map<FindingKind, uint64_t> last_lines_;
  /// The last crash that named its program, and the last line that told of a fatal signal.
  std::string crashed_program_;
  uint64_t crash_line_ = 0;
  std::optional<uint64_t> signal_line_;
  bool panicked_ = false;
  /// Its messages have prefixes, so a line without one is a program's.
  bool kernel_is_marked_ = false;
  uint64_t unfinished_death_ = 0;
  Duration newest_kernel_time_{};
  std::unordered_set<size_t> stamped_headlines_;
};

} // namespace bootfarm
