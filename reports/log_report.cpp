#include "reports/log_report.hpp"

#include <fmt/core.h>

#include "models/text.hpp"
#include "reports/json.hpp"
#include "reports/phrases.hpp"

namespace bootfarm {

std::string text_report(const JudgedLog& log, const std::vector<std::string>& stages) {
  const Outcome& outcome = log.outcome;
  const std::string boot = log.is_one_of_several ? fmt::format("boot {}: ", log.boot) : "";
  std::string text;
  if (outcome.verdict == Verdict::fail)
    text = fmt::format("FAIL  {}{}: {}{}{}: {}\n", log.file,
                       outcome.line > 0 ? fmt::format(":{}", outcome.line) : "", boot,
                       name_of(outcome.failure_class),
                       stages.empty() ? "" : " " + after_stage(stages, outcome.last_stage()),
                       outcome.signature);
  else if (stages.empty())
    text = fmt::format(
        "PASS  {}: {}nothing fatal found; give --profile to judge whether it became ready\n",
        log.file, boot);
  else
    text = fmt::format("PASS  {}: {}reached '{}'\n", log.file, boot, stages.back());
  const bool is_violation = outcome.failure_class == FailureClass::property_violation;
  if (outcome.verdict == Verdict::fail && (log.findings.empty() || is_violation))
    text += quote_lines(outcome.excerpt, is_violation ? limits::excerpt_lines : 3, false);
  for (size_t i = 0; outcome.verdict == Verdict::pass && i < outcome.properties.size(); ++i)
    if (outcome.properties[i] != PropertyResult::held)
      text += fmt::format("  property '{}': {}\n", log.properties.at(i),
                          name_of(outcome.properties[i]));
  for (size_t i = 0; i < outcome.measures.size(); ++i)
    if (const auto value = outcome.measures[i])
      text += fmt::format("  {}: {}\n", log.measures.at(i).terms.name,
                          log.measures[i].terms.show(*value));
  if (outcome.verdict == Verdict::pass && outcome.services_unchecked)
    text += fmt::format("  warning: {}\n", Outcome::services_warning);

  Groups groups;
  for (const Finding& finding : log.findings)
    groups.add(finding.line, name_of(finding.kind), std::nullopt, finding.signature,
               finding.excerpt);
  for (const Group& group : groups.all())
    text += fmt::format("  line {}: {}: {}{}\n{}", group.example, group.kind, group.signature,
                        group.runs.size() > 1 ? fmt::format(" ({} times)", group.runs.size()) : "",
                        quote_lines(group.excerpt, 2, true));
  if (log.findings_left_out > 0)
    text += fmt::format("  and {} past the limit\n", count_of(log.findings_left_out, "finding"));
  return printable(text);
}

std::string json_report(const JudgedLog& log, const std::vector<std::string>& stages) {
  const Outcome& outcome = log.outcome;
  const bool failed = outcome.verdict == Verdict::fail;
  Json findings = Json::array();
  for (const auto& [kind, line, signature, excerpt] : log.findings)
    findings.push_back(
        {{"kind", name_of(kind)}, {"line", line}, {"signature", signature}, {"excerpt", excerpt}});
  Json measures = Json::object();
  for (size_t i = 0; i < outcome.measures.size(); ++i)
    measures[log.measures.at(i).terms.name] = or_null(outcome.measures[i]);
  Json properties = Json::object();
  for (size_t i = 0; i < outcome.properties.size(); ++i)
    properties[log.properties.at(i)] = name_of(outcome.properties[i]);
  return json_line(
      {{"file", log.file},
       {"boot", log.boot},
       {"verdict", name_of(outcome.verdict)},
       {"class", failed ? Json(name_of(outcome.failure_class)) : Json()},
       {"stage", stage_name(stages, outcome.last_stage())},
       {"signature", failed ? Json(outcome.signature) : Json()},
       {"line", outcome.line > 0 ? Json(outcome.line) : Json()},
       {"time_s",
        outcome.time > Duration{} && outcome.time_exact ? Json(to_seconds(outcome.time)) : Json()},
       {"time_exact", outcome.time_exact},
       {"services_unchecked", outcome.services_unchecked},
       {"properties", properties},
       {"measures", measures},
       {"findings", findings},
       {"findings_left_out", log.findings_left_out}});
}

} // namespace bootfarm
