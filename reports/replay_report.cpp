#include "reports/replay_report.hpp"

#include <fmt/core.h>
#include "models/text.hpp"
#include "reports/json.hpp"
#include "reports/phrases.hpp"

namespace bootfarm {
namespace {

std::string outcome_in_words(const Outcome& outcome, const Manifest& manifest) {
  if (outcome.verdict == Verdict::pass)
    return "ready after " + format_duration(outcome.time);
  return fmt::format("{} {}: {}", name_of(outcome.failure_class),
                     after_stage(manifest.stages, outcome.last_stage()), outcome.signature);
}

std::string line_in_words(const std::optional<Divergence::Line>& line) {
  return line ? fmt::format("at {:.9f}s | {}", to_seconds(line->at), clip(trim(line->text), 200))
              : "has ended";
}

Json outcome_json(const Outcome& outcome, const Manifest& manifest) {
  const bool failed = outcome.verdict == Verdict::fail;
  return {{"verdict", name_of(outcome.verdict)},
          {"class", failed ? Json(name_of(outcome.failure_class)) : Json()},
          {"stage", stage_name(manifest.stages, outcome.last_stage())},
          {"signature", failed ? Json(outcome.signature) : Json()},
          {"time_s", to_seconds(outcome.time)}};
}

} // namespace

std::string text_report(const Replay& replay) {
  const auto& [manifest, original, again, identical, divergence] = replay;
  std::string text =
      fmt::format("{}  {} run {}{}: {}\n", identical ? "IDENTICAL" : "DIFFERENT", manifest.profile,
                  original.run, marks(manifest), outcome_in_words(again.outcome, manifest));
  if (!identical)
    text += fmt::format("  the original: {}\n", outcome_in_words(original.outcome, manifest));
  if (divergence)
    text += fmt::format(
        "  the consoles first differ at line {}\n    original {}\n    replay   {}\n",
        divergence->line, line_in_words(divergence->original), line_in_words(divergence->replay));
  if (manifest.clock != RunClock::guest)
    text += fmt::format(
        "  on the {} clock a replay is only a new try with the same seed; on the exact guest "
        "clock, QEMU repeats a run\n",
        name_of(manifest.clock));
  return printable(text);
}

std::string json_report(const Replay& replay) {
  const auto& [manifest, original, again, identical, divergence] = replay;
  const auto text_of = [](const auto& line) { return line ? Json(line->text) : Json(); };
  Json report{{"profile", manifest.profile}, {"run", original.run},
              {"seed", original.seed},       {"clock", name_of(manifest.clock)},
              {"identical", identical},      {"exact", manifest.clock == RunClock::guest}};
  report.update(outcome_json(again.outcome, manifest));
  report["original"] = outcome_json(original.outcome, manifest);
  report["first_difference"] = divergence ? Json{{"line", divergence->line},
                                                 {"original", text_of(divergence->original)},
                                                 {"replay", text_of(divergence->replay)}}
                                          : Json();
  return json_line(report);
}

} // namespace bootfarm
