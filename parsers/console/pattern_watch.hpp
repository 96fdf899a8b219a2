#pragma once

#include "models/temporal/record.hpp"
#include "parsers/console/event_queue.hpp"
#include "parsers/console/line.hpp"

namespace bootfarm {

/// Which of a specification's patterns match a line, each with what it captures.
std::vector<Record::Match> match_patterns(const std::vector<Pattern>& patterns, const Line& line);

/// Raises console events. A marker may be seen long before its line ends, so the text up to it is
/// looked at then, and the order of events does not depend on when the end arrives.
class PatternWatch {
public:
  PatternWatch(const std::vector<Pattern>& patterns, EventQueue& out)
      : patterns_(&patterns), out_(&out) {}

  /// A finished line, or any up to a marker. A pattern occurs once in a line.
  void observe(Line line, std::optional<size_t> marker_end = {});

private:
  const std::vector<Pattern>* patterns_;
  EventQueue* out_;
  /// A line that has been seen in part, and the patterns that have occurred in it.
  uint64_t partial_id_ = 0;
  std::vector<size_t> occurred_;
};

} // namespace bootfarm
