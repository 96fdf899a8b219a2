#include "parsers/console/echo.hpp"

#include "models/limits.hpp"

namespace bootfarm {
namespace {

/// Text without its blanks, and where each character stood.
struct Squeezed {
  std::string text;
  std::vector<size_t> places;

  explicit Squeezed(std::string_view line, size_t from = 0) {
    for (size_t i = from; i < line.size(); ++i)
      if (line[i] != ' ' && line[i] != '\t') {
        text += line[i];
        places.push_back(i);
      }
  }

  Span span(size_t begin, size_t length) const {
    return {places[begin], places[begin + length - 1] + 1};
  }
};

bool is_subsequence(std::string_view part, std::string_view whole) {
  for (const char c : whole)
    if (!part.empty() && part.front() == c)
      part.remove_prefix(1);
  return part.empty();
}

} // namespace

Echo::Echo(std::string_view typed, uint64_t prompt_id, size_t prompt_length)
    : typed_(Squeezed(typed).text), prompt_id_(prompt_id), prompt_length_(prompt_length) {}

std::optional<Echo::Match> Echo::match(const Line& line, bool entered) const {
  if (line.from_kernel || typed_.empty() || line.text.size() > 8 * limits::typed_line_bytes)
    return std::nullopt;
  const Squeezed shown(line.text, line.id == prompt_id_ ? prompt_length_ : 0);
  const std::string_view text = shown.text;
  const std::string_view typed = typed_;
  if (text.empty())
    return std::nullopt;
  if (wrapped_ > 0 && typed.substr(wrapped_).starts_with(text))
    return Match{shown.span(0, text.size()), wrapped_ + text.size()};

  // Once the echo is complete, only a line editor's redraw after its prompt is echo again.
  const auto may_start = [&](size_t at) {
    return !complete_ ||
           (at > 0 && std::string_view("#$>%").find(text[at - 1]) != std::string_view::npos);
  };
  if (const size_t at = text.find(typed); at != std::string_view::npos && may_start(at))
    return Match{shown.span(at, typed.size()), typed.size()};
  for (size_t length = std::min(text.size(), typed.size() - 1); length > 0; --length) {
    const size_t at = text.size() - length;
    // A short match in the midst of other text is chance.
    if (text.ends_with(typed.substr(0, length)) && may_start(at) && (at == 0 || length >= 8))
      return Match{shown.span(at, length), length};
  }
  if (!entered && is_subsequence(text, typed))
    return Match{shown.span(0, text.size()), 0};
  return std::nullopt;
}

std::optional<Span> Echo::find(const Line& line, bool entered) const {
  if (line.id == echo_id_)
    return echo_span_;
  const auto found = match(line, entered);
  return found ? std::optional(found->span) : std::nullopt;
}

bool Echo::observe(const Line& line, bool entered) {
  const auto found = line.id == echo_id_ ? std::nullopt : match(line, entered);
  if (!found)
    return false;
  const bool whole = found->reached == typed_.size();
  if (whole) {
    complete_ = true;
    echo_id_ = line.id;
    echo_span_ = found->span;
  }
  if (line.finished() || whole)
    wrapped_ = whole ? 0 : found->reached;
  return true;
}

} // namespace bootfarm
