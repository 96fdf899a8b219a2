#include "host/campaign/migration.hpp"

#include "parsers/profile/profile_reader.hpp"
#include "parsers/profile/withholding.hpp"

namespace bootfarm {

void migrate_from_format_1(RunRecord& record, const Gate& gate) {
  Outcome& outcome = record.outcome;
  record.lasted = record.ended - record.launched;
  if (!outcome.time_exact && outcome.verdict == Verdict::pass)
    outcome.untimed_stages = {outcome.stage_times.size() - 1};
  if (outcome.verdict == Verdict::error) {
    // The farm's own words for a child that it could not start.
    if (!outcome.had_output && outcome.signature.starts_with("cannot "))
      outcome.error_cause = ErrorCause::host;
    return;
  }
  // It kept the reports that came after a verdict, and did not judge them.
  for (const Finding& finding : outcome.findings) {
    const auto is_this = [&](const KnownBug& bug) {
      return finding.signature.find(bug.signature) != std::string::npos;
    };
    const FailureClass kind =
        finding.kind == FindingKind::panic ? FailureClass::panic : FailureClass::forbidden_message;
    if (!fails_by_default(finding.kind) || std::ranges::any_of(gate.known, is_this))
      continue;
    if (outcome.verdict == Verdict::pass) {
      outcome.verdict = Verdict::fail;
      outcome.failure_class = kind;
      outcome.signature = finding.signature;
      outcome.excerpt = finding.excerpt;
      outcome.line = finding.line;
    } else if (kind == FailureClass::panic && outcome.failure_class != kind) {
      outcome.later_classes = {kind};
    }
  }
}

Manifest in_current_format(Manifest manifest) {
  if (std::exchange(manifest.format_read, Manifest::format) == Manifest::format)
    return manifest;
  const Profile profile = read_profile(manifest.source);
  manifest.checks = profile.check_names();
  for (auto& [name, value] : judging_parts(profile))
    if (manifest.ingredients.contains(name))
      manifest.ingredients[name] = std::move(value);
  manifest.source = withhold_secrets(std::move(manifest.source));
  return manifest;
}

} // namespace bootfarm
