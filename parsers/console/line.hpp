#pragma once

#include <span>

#include "models/time.hpp"
#include "parsers/literal_filter.hpp"
#include "parsers/pattern.hpp"

namespace bootfarm {

/// One message of the kernel's log, or an RTOS's, or one line of everything else, as valid UTF-8
/// with no escapes. An unfinished line is shown again as it grows. The views last for one call.
struct Line {
  enum class State : uint8_t {
    growing,
    /// Unfinished, and the console has fallen silent, so `$` may match.
    resting,
    finished,
  };

  /// From `offset` on, the text arrived at `stamp`.
  struct Arrival {
    size_t offset = 0;
    Stamp stamp;
  };

  std::string_view text;
  /// A second place where `^` matches: after the kernel's prefix, or where the line went on after
  /// a kernel message.
  size_t restart = 0;
  bool from_kernel = false;
  std::optional<Duration> kernel_time;
  State state = State::finished;
  uint64_t number = 0;
  /// The same at each showing of one line, and at no other.
  uint64_t id = 0;
  std::span<const Arrival> arrivals;
  bool is_ascii = false;
  /// A status line that was written over a waiting prompt.
  bool is_status = false;
  /// The rules' literal filter has found none of its words.
  bool is_cleared = false;

  bool finished() const { return state == State::finished; }
  /// The text without the kernel's prefix.
  std::string_view message() const { return from_kernel ? text.substr(restart) : text; }

  /// When the text was complete up to `end`.
  Stamp arrival(size_t end) const;
  Stamp last_arrival() const { return arrivals.back().stamp; }

  /// The first match that starts at or after `from`. What a kernel command line quotes is no match.
  std::optional<Span> find(const Pattern& pattern, size_t from = 0) const;
};

/// Says in one pass whether any of many patterns may match a line. Most lines match none.
class Prefilter {
public:
  /// Teaches `literals` its patterns, so that one look at a line serves several prefilters.
  Prefilter(const std::vector<std::string>& sources, LiteralFilter& literals);

  bool may_match(const Line& line) const;
  /// Whether a match may lie within `window`.
  bool may_match(const Line& line, Span window) const;
  bool has_wordless() const { return !wordless_.is_empty; }

private:
  struct Group {
    explicit Group(const std::vector<std::string>& sources);
    bool may_match(const Line& line, Span window) const;

    bool is_empty;
    std::optional<Pattern> all;
    std::optional<Pattern> anchored;
  };

  Group every_;
  /// The patterns that the filter says nothing of.
  Group wordless_;
};

} // namespace bootfarm
