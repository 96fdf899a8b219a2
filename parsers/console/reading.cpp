#include "parsers/console/reading.hpp"

#include <fmt/format.h>

#include "models/limits.hpp"
#include "models/text.hpp"
#include "parsers/signature.hpp"

namespace bootfarm {
namespace {

/// The rows of all dialects, in order.
struct Catalogue {
  struct Row {
    const char* pattern;
    const Dialect* dialect;
    std::variant<Dialect::Signal, Dialect::Test, Dialect::Report> form;
  };

  std::vector<Row> rows;
  LiteralFilter words;
  std::vector<size_t> wordless;

  Catalogue() {
    for (const Dialect& dialect : dialects()) {
      const auto add = [&](const auto& forms) {
        for (const auto& form : forms) {
          if (!words.add(form.pattern, rows.size()))
            wordless.push_back(rows.size());
          rows.push_back({form.pattern, &dialect, form});
        }
      };
      add(dialect.signs);
      add(dialect.tests);
      add(dialect.reports);
    }
  }
};

const Catalogue& catalogue() {
  static const Catalogue all;
  return all;
}

} // namespace

Line without_journal_tag(Line line) {
  static const Pattern tag(R"(^(?:[\w.-]+ ){0,2}kernel: )");
  const std::string_view message = line.message();
  if (const auto found = message.substr(0, 80).find("kernel: ") != std::string_view::npos
                             ? tag.find(message, {0, message.size()})
                             : std::nullopt) {
    line.restart = line.text.size() - message.size() + found->end;
    line.from_kernel = true;
  }
  return line;
}

std::string fill_title(std::string_view title, std::span<const std::string_view> groups, int rules,
                       std::string_view so_far) {
  // No line has a control character, so none can be taken for this.
  constexpr char gap = '\x01';
  std::string text;
  for (size_t at = 0; at < title.size(); ++at) {
    if (title[at] == '\\')
      text += groups[title[++at] - '0'].substr(0, 2 * limits::signature_bytes);
    else if (title[at] == '{')
      text += gap, ++at;
    else
      text += title[at];
  }
  text = (rules & keep_numbers) != 0 ? valid_utf8(trim(text)) : normalise(valid_utf8(text));
  if (const size_t place = text.find(gap); place != std::string::npos)
    text.replace(place, 1, so_far);
  return std::string(clip(text, limits::signature_bytes));
}

Reading read_in_dialects(Line line) {
  if (line.finished())
    line.text = line.text.substr(0, std::max(trim_end(line.text).size(), line.restart));
  const Catalogue& all = catalogue();
  Reading reading;
  bool has_report = false;
  for (const size_t id : line.text.size() < LiteralFilter::shortest_word
                             ? all.wordless
                             : all.words.candidates(line.text)) {
    const auto& [source, dialect, form] = all.rows[id];
    const auto* report = std::get_if<Dialect::Report>(&form);
    const Pattern& pattern = Pattern::built_in(source);
    const auto span = report != nullptr && has_report ? std::nullopt : line.find(pattern);
    if (!span)
      continue;
    // The match may be anchored after a prefix.
    auto groups =
        pattern.group_count() == 0
            ? std::vector<std::string_view>{}
            : pattern.groups(line.text.substr(span->begin >= line.restart ? line.restart : 0));
    groups.resize(pattern.group_count() + 1);
    const std::string joined = fmt::format("{}", fmt::join(std::span(groups).subspan(1), ""));
    if (const auto* signal = std::get_if<Dialect::Signal>(&form)) {
      reading.signs |= 1U << static_cast<unsigned>(signal->sign);
      if (!joined.empty())
        reading.words = clip(trim(joined), 512);
    } else if (const auto* test = std::get_if<Dialect::Test>(&form)) {
      reading.test = {test->kind, std::string(clip(joined, limits::signature_bytes))};
    } else if (has_report = true; report->title != nullptr) {
      reading.headline = {report->kind,  fill_title(report->title, groups, report->rules),
                          report->rules, dialect,
                          &pattern,      *span};
    }
  }
  return reading;
}

const LiteralFilter& dialect_words() {
  return catalogue().words;
}

std::vector<std::string> dialect_patterns() {
  std::vector<std::string> sources;
  for (const Catalogue::Row& row : catalogue().rows)
    sources.emplace_back(row.pattern);
  return sources;
}

std::vector<std::string> wordless_patterns() {
  std::vector<std::string> sources;
  for (const size_t id : catalogue().wordless)
    sources.emplace_back(catalogue().rows[id].pattern);
  return sources;
}

} // namespace bootfarm
