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

std::string replay_json(const Replay& replay) {
  const auto& [manifest, original, again, identical, divergence] = replay;
  const auto text_of = [](const auto& line) { return line ? Json(line->text) : Json(); };
  Json report{{"profile", manifest.profile}, {"run", original.run},
              {"seed", original.seed},       {"clock", name_of(manifest.clock)},
              {"identical", identical},      {"exact", manifest.replays_exactly()}};
  report.update(outcome_json(again.outcome, manifest));
  report["original"] = outcome_json(original.outcome, manifest);
  report["first_difference"] = divergence ? Json{{"line", divergence->line},
                                                 {"original", text_of(divergence->original)},
                                                 {"replay", text_of(divergence->replay)}}
                                          : Json();
  return json_line(report);
}

Cells replay_row(const std::string& launch, const RunRecord& record) {
  const Outcome& outcome = record.outcome;
  const bool failed = outcome.verdict == Verdict::fail;
  return {launch,
          std::to_string(record.run),
          std::string(name_of(outcome.verdict)),
          std::string(failed ? name_of(outcome.failure_class) : ""),
          fmt::format("{:.6f}", to_seconds(outcome.time)),
          outcome.signature};
}

} // namespace

Conclusion conclude(const Replay& replay) {
  const auto& [manifest, original, again, identical, divergence] = replay;
  Section details{"Replay"};
  const auto note = [&](std::string text) { details.blocks.emplace_back(Note{std::move(text)}); };
  if (!identical)
    note("the original: " + outcome_in_words(original.outcome, manifest));
  if (divergence) {
    note(fmt::format("the consoles first differ at line {}", divergence->line));
    note("  original " + line_in_words(divergence->original));
    note("  replay   " + line_in_words(divergence->replay));
  }
  if (manifest.clock == RunClock::guest && !manifest.replays_exactly())
    note("with `forward` or a probe a replay is only a new try, since they act in the host's time");
  if (manifest.clock != RunClock::guest)
    note(
        fmt::format("on the {} clock a replay is only a new try with the same seed; on the exact "
                    "guest clock, QEMU repeats a run",
                    name_of(manifest.clock)));
  return {.kind = "replay",
          .manifest = manifest,
          .decision = identical ? Decision::accept : Decision::reject,
          .label = identical ? "IDENTICAL" : "DIFFERENT",
          .headline = fmt::format("{} run {}{}: {}", manifest.profile, original.run,
                                  marks(manifest), outcome_in_words(again.outcome, manifest)),
          .sections = {details},
          .json = replay_json(replay),
          .elapsed = again.ended - again.launched,
          .rows = {{"launch", "run", "verdict", "class", "time_s", "signature"},
                   {replay_row("original", original), replay_row("replay", again)}}};
}

} // namespace bootfarm
