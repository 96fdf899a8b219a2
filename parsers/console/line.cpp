#include "parsers/console/line.hpp"

#include <algorithm>

#include "models/errors.hpp"

namespace bootfarm {
namespace {

/// Where the line starts to quote boot arguments, if it does.
size_t quotation_start(std::string_view text) {
  static const Pattern label(
      R"((?i)kernel command line(?: parameters|:| is)|(?:^|\] )command line:)"
      R"(|\bbootargs ?[=:]|^\s*append: |setenv bootargs|BOOT_IMAGE=)");
  // Programs have command lines too.
  static const Pattern vague_label(R"((?i)command line(?::| is)|\bcmdline ?[=:])");
  static const Pattern boot_argument(R"(\b(?:console|root|init|rdinit|panic)=)");
  auto found = label.find(text, {0, text.size()});
  if (!found && boot_argument.matches(text))
    found = vague_label.find(text, {0, text.size()});
  return found ? found->end : std::string_view::npos;
}

template <class Wanted>
std::vector<std::string> those_of(const std::vector<std::string>& sources, Wanted wanted) {
  std::vector<std::string> chosen;
  std::ranges::copy_if(sources, std::back_inserter(chosen), wanted);
  return chosen;
}

} // namespace

Stamp Line::arrival(size_t end) const {
  const auto after = std::partition_point(arrivals.begin() + 1, arrivals.end(),
                                          [&](const Arrival& a) { return a.offset < end; });
  return std::prev(after)->stamp;
}

std::optional<Span> Line::find(const Pattern& pattern, size_t from) const {
  // A letter beyond the window keeps `$` and `\b` from matching at the end of a mere read.
  const std::string extended = state == State::growing ? std::string(text) + 'x' : std::string();
  const std::string_view context = state == State::growing ? extended : text;
  from = std::min(from, text.size());
  auto found = pattern.find(context, {from, text.size()});
  if (!found && restart > 0 && from <= restart) {
    found = pattern.find(context.substr(restart), {0, text.size() - restart});
    if (found)
      found = Span{found->begin + restart, found->end + restart};
  }
  if (!found)
    return std::nullopt;
  // A pattern that asks for the label means the quotation; one that only wanders into it does not.
  const size_t quotation = quotation_start(text);
  const bool quoted = found->end > quotation &&
                      (found->begin >= quotation || pattern.matches(text.substr(quotation)));
  return quoted ? std::nullopt : found;
}

Prefilter::Group::Group(const std::vector<std::string>& sources) : is_empty(sources.empty()) {
  const auto with_anchor = those_of(sources, [](const std::string& source) {
    return source.find('^') != std::string::npos || source.find("\\A") != std::string::npos;
  });
  try {
    if (!with_anchor.empty())
      anchored = Pattern::any_of(with_anchor);
    all = Pattern::any_of(sources);
  } catch (const InputError&) {
    // Too large as one expression. Then every line is tried against each.
    all.reset();
  }
}

bool Prefilter::Group::may_match(const Line& line, Span window) const {
  const bool holds_restart =
      line.restart > 0 && window.begin <= line.restart && line.restart <= window.end;
  return !is_empty &&
         (!all || all->matches(line.text, window) ||
          (anchored && holds_restart &&
           anchored->matches(line.text.substr(line.restart), {0, window.end - line.restart})));
}

Prefilter::Prefilter(const std::vector<std::string>& sources, LiteralFilter& literals)
    : every_(sources),
      wordless_(
          those_of(sources, [&](const std::string& source) { return !literals.add(source); })) {}

bool Prefilter::may_match(const Line& line) const {
  return may_match(line, {0, line.text.size()});
}

bool Prefilter::may_match(const Line& line, Span window) const {
  return !line.finished() || (line.is_cleared ? wordless_ : every_).may_match(line, window);
}

} // namespace bootfarm
