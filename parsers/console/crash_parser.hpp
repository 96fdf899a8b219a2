#pragma once

#include <unordered_set>

#include "parsers/console/event_queue.hpp"
#include "parsers/console/headlines.hpp"
#include "parsers/console/input_sender.hpp"
#include "parsers/console/rules.hpp"

namespace bootfarm {

/// Turns the dialects' reports, and the profile's bans, into findings and failures.
/// A report is followed to its end for its signature and its excerpt.
class CrashParser {
public:
  CrashParser(const ConsoleRules& rules, const InputSender& input, EventQueue& out)
      : rules_(&rules), input_(&input), out_(&out) {}

  /// `suspect` is the prefilter's word, and `stage` the one that is awaited.
  void observe(const Line& line, bool suspect, size_t stage);

  /// When the open report counts as over, if no more of it comes.
  std::optional<Duration> patience() const;
  void close();

  /// A new boot may repeat the last one's messages to the microsecond.
  void forget_boot();

private:
  struct Report {
    Headline headline;
    Finding finding;
    /// An allowed report is followed too, or its later headlines would count as new.
    bool allowed = false;
    bool had_second_headline = false;
    size_t lines = 0;
    Stamp opened;
    Duration last_line{};
  };

  const ConsoleRules::Ban* find_ban(const Line& line, size_t stage) const;
  bool is_replay(const Line& line);
  bool continues(const Headline& headline);
  bool is_consequence(const Line& line, const Headline& panic) const;
  void open(const Line& line, Headline headline, const ConsoleRules::Ban* ban);
  void follow(const Line& line);

  const ConsoleRules* rules_;
  const InputSender* input_;
  EventQueue* out_;
  std::optional<Report> report_;
  /// The kernel's last report but for a panic.
  struct Earlier {
    uint64_t line = 0;
    Duration last_line{};
    std::string excerpt;
  };
  std::optional<Earlier> earlier_;
  bool panicked_ = false;
  /// Its messages have prefixes, so a line without one is a program's.
  bool kernel_is_marked_ = false;
  uint64_t unfinished_panic_ = 0;
  Duration newest_kernel_time_{};
  std::unordered_set<size_t> stamped_headlines_;
};

} // namespace bootfarm
