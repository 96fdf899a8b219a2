#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace bootfarm {

struct Span {
  size_t begin = 0;
  size_t end = 0;

  bool overlaps(const Span& other) const { return begin < other.end && other.begin < end; }
};

/// An RE2 expression. Copies share it, and any thread may use it.
class Pattern {
public:
  /// Throws InputError with RE2's explanation.
  explicit Pattern(const std::string& source);

  /// Matches wherever one of `sources` does.
  static Pattern any_of(const std::vector<std::string>& sources);
  /// The expression that matches `text` literally.
  static std::string quote(std::string_view text);

  const std::string& source() const;
  size_t group_count() const;
  bool matches(std::string_view text) const { return matches(text, {0, text.size()}); }
  /// Whether a match lies within `window`. Anchors and word boundaries see the whole of `text`.
  bool matches(std::string_view text, Span window) const;

  /// The first match within `window`. Anchors and word boundaries see the whole of `text`.
  std::optional<Span> find(std::string_view text, Span window) const;

  /// The first match and then its groups, of which an unused one is empty; nothing if none.
  std::vector<std::string_view> groups(std::string_view text) const;

  /// Replaces every match; `\1` stands for a group.
  std::string replace(std::string text, std::string_view with) const;

  /// For one of the program's own patterns, which is compiled on first use and then kept.
  static const Pattern& built_in(const char* source);

private:
  std::shared_ptr<const re2::RE2> expression_;
};

} // namespace bootfarm
