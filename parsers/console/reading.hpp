#pragma once

#include "parsers/console/dialects/dialect.hpp"
#include "parsers/console/line.hpp"

namespace bootfarm {

/// The first line of a report of trouble.
struct Headline {
  FindingKind kind{};
  std::string title;
  /// Of `ReportRule`.
  int rules = 0;
  /// Null for a line that the profile forbids.
  const Dialect* dialect = nullptr;
  /// What matched, and where.
  const Pattern* pattern = nullptr;
  Span span;

  bool has(ReportRule rule) const { return (rules & rule) != 0; }
};

/// What the dialects make of one line.
struct Reading {
  std::optional<Headline> headline;
  std::optional<event::TestResult> test;
  /// A bit for each `Sign`.
  uint32_t signs = 0;
  /// The words of a banner, or of a refusal.
  std::string words;

  bool has(Sign sign) const { return (signs >> static_cast<unsigned>(sign) & 1U) != 0; }
  /// Whether a program starts here.
  bool has_banner() const {
    return has(Sign::kernel_banner) || has(Sign::loader_banner) || has(Sign::system_banner);
  }
};

/// A saved journal names the kernel before each of its messages. This takes that for its prefix.
Line without_journal_tag(Line line);

/// Tries only the patterns whose words the line has. Blanks at its end do not count.
Reading read_in_dialects(Line line);

/// A title with the `groups` of its pattern, and `so_far` in the place of "{}".
std::string fill_title(std::string_view title, std::span<const std::string_view> groups, int rules,
                       std::string_view so_far = {});

/// Knows a word of each of the dialects' patterns, but for those of `wordless_patterns`.
const LiteralFilter& dialect_words();
std::vector<std::string> dialect_patterns();
/// These are tried only on lines that are too short for a word.
std::vector<std::string> wordless_patterns();

} // namespace bootfarm
