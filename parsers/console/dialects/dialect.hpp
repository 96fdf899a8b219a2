#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "models/run/event.hpp"
#include "parsers/pattern.hpp"

namespace bootfarm {

/// What a line says of a boot's course.
enum class Sign : uint8_t {
  kernel_banner,
  /// Init is about to start, and the line of those that comes once in each boot.
  init,
  init_exec,
  /// After either of these, the kernel's log may be shown again.
  console_switch,
  log_command,
  /// These two come once in a boot. The pattern's group is what a second showing repeats.
  loader_banner,
  system_banner,
  /// A command that may print such a banner again.
  version_command,
  /// Any other word of firmware, which shows that no kernel runs.
  firmware,
  /// A boot loader jumps into a kernel.
  handover,
  /// Firmware may run again in between.
  suspend,
  resume,
  /// The next program may have the same banner as this one.
  chain_load,
  /// A saved log says that another boot follows.
  separator,
  restart,
  kexec,
  power_down,
  command_line,
  /// Systemd runs, and the console would show each of its failed services.
  systemd,
  services_shown,
  login_refused,
};

/// What a system puts before each message of its log, as in "<6>[ 1.5][  T1] ".
struct MessagePrefix {
  Span span;
  std::optional<Duration> time;
};

/// Gives the first prefix at or after `from`.
using PrefixFinder = std::optional<MessagePrefix> (*)(std::string_view line, size_t from);

/// How a report or a detail is read. They combine with `|`.
enum ReportRule : uint16_t {
  /// The lines below add to the signature.
  seek_detail = 1U << 0U,
  /// Such a line also stands inside another report, where it starts no new one.
  may_continue = 1U << 1U,
  /// The numbers in the title tell bugs apart, so they stay.
  keep_numbers = 1U << 2U,
  /// A line above adds to the signature. With `need_cause`, there is no report without one.
  seek_cause = 1U << 3U,
  need_cause = 1U << 4U,
  /// It says less than a report of the same trouble just before it, and then counts for nothing.
  aftermath = 1U << 5U,
  /// With this detail the signature is complete.
  last_detail = 1U << 6U,
  /// This detail counts only after the one in the row before it.
  after_previous = 1U << 7U,
  /// The kernel's word that a signal has killed a program, with a dump of its registers.
  fatal_signal = 1U << 8U,
  /// It tells of such a death under a better name, and takes the place of that report.
  replaces_signal = 1U << 9U,
};

/// How one system starts, stamps its lines, reports tests, resets and dies. It leaves out what it
/// does not have. Each pattern of a report, a sign or a test needs a fixed word of five characters
/// or more, by which most lines are spared it, unless it is for lines that are shorter than that.
struct Dialect {
  struct Report {
    FindingKind kind;
    const char* pattern;
    /// `\1` and so on stand for the pattern's groups. Null for a harmless look-alike.
    const char* title;
    int rules = 0;
  };

  /// A line near a report's headline that adds to its signature, once.
  struct Detail {
    const char* pattern;
    /// `{}` stands for the signature so far. Null if the line says that the trouble was meant.
    /// A title of `{}` alone passes over its lines.
    const char* title;
    int rules = 0;
  };

  struct Signal {
    Sign sign;
    const char* pattern;
  };

  struct Test {
    event::TestResult::Kind kind;
    /// Its groups, joined, are the name.
    const char* pattern;
  };

  /// Is given each line of one report, and finds the function that the report is about.
  using StackReader = std::function<std::optional<std::string>(std::string_view message)>;

  std::vector<Signal> signs;
  PrefixFinder find_prefix = nullptr;
  std::vector<Test> tests;
  /// The first that matches wins, so the particular stand before the general.
  std::vector<Report> reports;
  /// Looked for above a headline, and from the headline down.
  std::vector<Detail> causes;
  std::vector<Detail> details;
  /// For how many lines a report is followed: until its details have come, and for its excerpt.
  size_t detail_lines = 0;
  size_t excerpt_lines = 0;
  const char* last_line = nullptr;
  StackReader (*read_stack)(FindingKind kind) = nullptr;
  /// Whether a report with this title takes in a line that `may_continue`. By default any does.
  bool (*continues)(FindingKind kind, std::string_view title, size_t taken_in) = nullptr;
  /// Whether a panic is the result of the report just before it.
  bool (*is_consequence)(std::string_view panic, std::string_view earlier_excerpt) = nullptr;
  /// What a program's line says that the boot waits for. An empty text ends the wait.
  std::optional<std::string> (*read_wait)(std::string_view message) = nullptr;
  /// Where a status line starts that was written over a waiting prompt.
  std::optional<size_t> (*find_status)(std::string_view line) = nullptr;
};

/// Every dialect is always on.
const std::vector<Dialect>& dialects();

/// The first prefix of any dialect, and the function that found it.
std::optional<std::pair<MessagePrefix, PrefixFinder>> find_message_prefix(std::string_view line);

} // namespace bootfarm
