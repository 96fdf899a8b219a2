#include "parsers/console/headlines.hpp"

namespace bootfarm {
namespace {

struct CompiledReport {
  const Dialect* dialect;
  Dialect::Report form;
  Pattern pattern;
};

const std::vector<CompiledReport>& compiled_reports() {
  static const auto all = [] {
    std::vector<CompiledReport> result;
    for (const Dialect& dialect : dialects())
      for (const Dialect::Report& form : dialect.reports)
        result.push_back({&dialect, form, Pattern(form.pattern)});
    return result;
  }();
  return all;
}

} // namespace

std::optional<Headline> read_headline(const Line& line) {
  // The line may have been suspect for another reason.
  static const Pattern any = Pattern::any_of(headline_patterns());
  if (line.finished() && !any.matches(line.text) && !any.matches(line.text.substr(line.restart)))
    return std::nullopt;
  for (const auto& [dialect, form, pattern] : compiled_reports()) {
    if (const auto span = line.find(pattern)) {
      const std::string matched(line.text.substr(span->begin, span->end - span->begin));
      return Headline{form.kind,
                      dialect->tidy_title(pattern.replace(matched, form.title)),
                      form.needs_detail,
                      form.may_continue,
                      dialect,
                      &pattern,
                      *span};
    }
  }
  return std::nullopt;
}

std::vector<std::string> headline_patterns() {
  std::vector<std::string> result;
  for (const Dialect& dialect : dialects())
    for (const Dialect::Report& form : dialect.reports)
      result.emplace_back(form.pattern);
  return result;
}

} // namespace bootfarm
