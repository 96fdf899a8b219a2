#pragma once

#include <optional>
#include <vector>

#include "models/finding.hpp"
#include "parsers/pattern.hpp"

namespace bootfarm {

struct Dialect;

/// The first line of a report of trouble.
struct Headline {
  FindingKind kind{};
  std::string title;
  /// The lines below it add to the signature.
  bool needs_detail = false;
  /// Such a line also stands inside the report of a fault, where it starts no new one.
  bool may_continue = false;
  /// Null for a line that the profile forbids.
  const Dialect* dialect = nullptr;
  /// What matched, and where.
  const Pattern* pattern = nullptr;
  Span span;
};

/// How one system starts, reports trouble and dies. It leaves out what it does not have.
struct Dialect {
  struct Report {
    FindingKind kind;
    const char* pattern;
    /// `\1` and so on stand for the pattern's groups.
    const char* title;
    bool needs_detail = false;
    bool may_continue = false;
  };

  /// The patterns that show a boot's course.
  struct Signs {
    const char* banner = nullptr;
    /// Init is about to start, and the line of those that comes once in each boot.
    const char* init = nullptr;
    const char* init_exec = nullptr;
    /// After either of these, the log may be shown again.
    const char* console_switch = nullptr;
    const char* log_command = nullptr;
    /// Firmware speaks, so no kernel runs.
    const char* firmware = nullptr;
    const char* farewell = nullptr;
    const char* power_down = nullptr;
  };

  /// The first that matches wins, so the particular stand before the general.
  std::vector<Report> reports;
  /// Takes out of a title what differs between two showings of one bug.
  std::string (*tidy_title)(std::string_view title) = nullptr;
  /// The whole signature, if this line of a report has the detail that its title lacks.
  std::optional<std::string> (*add_detail)(const std::string& title,
                                           std::string_view message) = nullptr;
  /// For how many lines a report is followed: until that detail comes, and for its excerpt.
  size_t detail_lines = 0;
  size_t excerpt_lines = 0;
  bool (*ends_report)(std::string_view message) = nullptr;
  /// Whether a headline belongs to the report that is open.
  bool (*continues)(const Headline& open, const Headline& next) = nullptr;
  /// Whether a panic is the result of the report just before it.
  bool (*is_consequence)(std::string_view panic, std::string_view earlier_excerpt) = nullptr;
  /// What a program's line says that the boot waits for. An empty text ends the wait.
  std::optional<std::string> (*read_wait)(std::string_view message) = nullptr;
  Signs signs;
};

/// Every dialect is always on.
const std::vector<Dialect>& dialects();

} // namespace bootfarm
