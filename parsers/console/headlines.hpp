#pragma once

#include "models/finding.hpp"
#include "parsers/console/line.hpp"

namespace bootfarm {

/// The first line of a report by the kernel or by systemd.
struct Headline {
  /// What the lines below it add to the signature.
  enum class Sequel : uint8_t { nothing, function, unit };

  FindingKind kind{};
  std::string title;
  Sequel sequel = Sequel::nothing;
  /// Such a line also stands inside the report of a fault, where it starts no new one.
  bool may_continue = false;
  /// What matched, and where.
  const Pattern* pattern = nullptr;
  Span span;
};

std::optional<Headline> read_headline(const Line& line);

/// Between them, these match every headline.
std::vector<std::string> headline_patterns();

} // namespace bootfarm
