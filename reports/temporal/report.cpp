#include "reports/temporal/report.hpp"

#include <fmt/compile.h>

#include "models/text.hpp"
#include "reports/json.hpp"
#include "reports/phrases.hpp"

namespace bootfarm {
namespace {

Json seconds_or_null(std::optional<Duration> time) {
  return time ? Json(to_seconds(*time)) : Json();
}

Json to_json(const Violation& violation, const Specification& specification) {
  Json witness = Json::array();
  for (const auto& [time, line, text, skipped] : violation.witness)
    witness.push_back({{"time_s", seconds_or_null(time)},
                       {"line", line},
                       {"event", text},
                       {"skipped_before", skipped}});
  return {{"type", "violation"},
          {"property", specification.properties[violation.property].name},
          {"kind", name_of(violation.kind)},
          {"signature", violation.signature},
          {"time_s", seconds_or_null(violation.time)},
          {"line", violation.line},
          {"witness", witness}};
}

bool can_be_false(const Property& property) {
  return property.endless.can_give(Truth::no) ||
         (!property.demands.deadlines.empty() &&
          property.endless.states.front().verdict == Truth::open);
}

std::string_view outlook_of(const Property& property) {
  if (const Truth first = property.endless.states.front().verdict; first != Truth::open)
    return first == Truth::yes ? "always_true" : "always_false";
  if (property.endless.can_give(Truth::yes))
    return can_be_false(property) ? "true_or_false" : "only_true";
  return can_be_false(property) ? "only_false" : "never_decided";
}

std::string_view outlook_in_words(const Property& property) {
  static const std::map<std::string_view, std::string_view> words{
      {"always_true", "is always true, so no trace can violate it"},
      {"always_false", "is always false, so every trace violates it"},
      {"true_or_false", "can become true or false"},
      {"only_true", "can become true but never false, so only a trace's end can fail it"},
      {"only_false", "can become false but never true"},
      {"never_decided",
       "can never be decided, so only a trace's end can fail it; a deadline, such as 'within 5ms', "
       "would decide it sooner"}};
  return words.at(outlook_of(property));
}

} // namespace

std::optional<std::string> oddity_of(const Property& property) {
  if (const auto outlook = outlook_of(property);
      !outlook.starts_with("always") && outlook != "never_decided")
    return std::nullopt;
  return fmt::format("property '{}' {}", property.name, outlook_in_words(property));
}

std::string MonitorReport::violation(const Violation& violation) const {
  if (json_)
    return json_line(to_json(violation, *specification_));
  const std::string time =
      violation.time ? fmt::format("{:.6f} s, ", to_seconds(*violation.time)) : "";
  return printable(
      fmt::format("VIOLATION  {}line {}: {}\n{}", time, violation.line, violation.signature,
                  quote_lines(witness_lines(violation.witness), limits::excerpt_lines, true)));
}

std::string MonitorReport::steering(const Steered& steered) const {
  if (!json_)
    return printable("  " + steered.in_words() + "\n");
  return json_line(
      {{"type", "steering"},
       {"command", steered.command},
       {"line", steered.line},
       {"time_s", to_seconds(steered.time)},
       {"answer", name_of(steered.answer)},
       {"delay_s",
        steered.answer == Steered::Answer::none ? Json() : Json(to_seconds(steered.delay))}});
}

std::string MonitorReport::gap(const WitnessStep& gap) const {
  if (json_)
    return json_line(
        {{"type", "gap"}, {"line", gap.line > 0 ? Json(gap.line) : Json()}, {"reason", gap.text}});
  return printable(gap.line == 0 ? fmt::format("GAP  {}\n", gap.text)
                                 : fmt::format("GAP  nothing is judged from line {} on: {}\n",
                                               gap.line, gap.text));
}

std::string MonitorReport::standing(size_t property, const Standing& standing) const {
  const std::string& name = specification_->properties[property].name;
  const bool is_known = standing.result != PropertyResult::unjudged;
  if (json_)
    return json_line(
        {{"type", "property"},
         {"property", name},
         {"result", name_of(standing.result)},
         {"verdict", name_of(standing.verdict)},
         {"finite_verdict", is_known ? Json(standing.holds_at_end ? "true" : "false") : Json()},
         {"violations", standing.violations},
         {"reason", standing.reason.empty() ? Json() : Json(standing.reason)}});
  constexpr auto labels = spellings("HELD", "VIOLATED", "LEFT OPEN", "NEVER EXERCISED", "UNJUDGED");
  std::string text = fmt::format("{}  {}: ", labels.at(static_cast<size_t>(standing.result)), name);
  text += is_known && standing.verdict == Truth::open
              ? fmt::format("{} where the trace ends, though later events could change that",
                            standing.holds_at_end)
              : fmt::format("verdict {}", name_of(standing.verdict));
  if (standing.violations > 1)
    text += fmt::format(", {} times", standing.violations);
  return printable(text + (standing.reason.empty() ? "" : "; " + standing.reason) + "\n");
}

std::string MonitorReport::monitors() const {
  std::string text;
  for (const Property& property : specification_->properties) {
    const size_t states = property.endless.states.size();
    text += json_ ? json_line({{"type", "monitor"},
                               {"property", property.name},
                               {"formula", property.text},
                               {"states", states},
                               {"deadlines", property.demands.deadlines.size()},
                               {"outlook", outlook_of(property)}})
                  : fmt::format("{}: {}; it {}\n", property.name, count_of(states, "state"),
                                outlook_in_words(property));
  }
  return text;
}

void MonitorReport::add_step(std::string& out, uint64_t step, uint64_t line,
                             const PropertyMonitor& monitor,
                             const std::vector<Violation>& violations) const {
  // By hand, since there may be millions, and nothing in it needs escaping.
  std::array<char, 160> text{};
  out.append(
      text.data(),
      fmt::format_to(
          text.data(),
          FMT_COMPILE(
              R"({{"step":{},"line":{},"verdict":"{}","finite_verdict":"{}","exercised":{})"),
          step, line, name_of(monitor.verdict()), monitor.holds_at_end(), monitor.was_triggered()));
  if (!violations.empty()) {
    out += R"(,"violation":)" + json_line(to_json(violations.front(), *specification_));
    out.pop_back();
  }
  out += "}\n";
}

std::string json_record(const Record& record, const Specification& specification) {
  Json line{{"event", name_of(record.kind)}};
  if (record.is_timed && record.kind != Record::Kind::gap)
    line["time"] = to_seconds(record.time);
  if (record.kind < Record::Kind::console)
    line.update({{"id", record.id}, {"value", record.value}});
  if (const auto mark = specification.marks.find(record.id);
      record.kind == Record::Kind::mark && mark != specification.marks.end())
    line["name"] = mark->second;
  if (!record.text.empty())
    line["name"] = record.text;
  return json_line(line);
}

} // namespace bootfarm
