#include "cli/advice.hpp"

#include <fmt/core.h>

#include "host/experiment/image_facts.hpp"
#include "models/text.hpp"
#include "parsers/advice/markers.hpp"
#include "reports/phrases.hpp"

namespace bootfarm {

std::vector<Advice> explain_boot(const Subject& subject, const Trial& trial,
                                 const RunRecord& record) {
  const Profile& profile = subject.experiment->profile();
  const Outcome& outcome = record.outcome;
  std::vector<Advice> advice;
  if (outcome.verdict == Verdict::pass) {
    advice.push_back({Advice::Level::ok, "boot", "ready after " + format_duration(outcome.time)});
  } else {
    const std::string text =
        fmt::format("{} {}: {}\n{}", name_of(outcome.failure_class),
                    after_stage(profile.stage_names(), outcome.last_stage()), outcome.signature,
                    quote_lines(outcome.excerpt, 8, outcome.line > 0));
    advice.push_back({Advice::Level::problem, "boot", std::string(trim(text))});
  }
  for (const Finding& finding : outcome.findings)
    if (finding.signature != outcome.signature)
      advice.push_back(
          {Advice::Level::warning, std::string(name_of(finding.kind)), finding.signature});
  for (Advice& trap : inspect_boot(profile, image_facts(*subject.experiment), outcome,
                                   plain_lines(trial.console(record))))
    advice.push_back(std::move(trap));
  return advice;
}

std::string advice_text(const std::vector<Advice>& advice) {
  std::string text;
  for (const auto& [level, topic, words] : advice)
    text += fmt::format("{:<9}{}: {}\n", name_of(level), topic, words);
  return printable(text);
}

} // namespace bootfarm
