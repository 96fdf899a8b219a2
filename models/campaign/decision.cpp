#include "models/campaign/decision.hpp"

#include <cmath>
#include <functional>

#include <fmt/format.h>

#include "models/text.hpp"

namespace bootfarm {
namespace {

/// Takes each condition's standing, and a way to word it that is called only on demand.
using Visit = std::function<void(Decision, const std::function<std::string()>&)>;

/// Walks through a gate's conditions.
struct Conditions {
  const Gate& gate;
  const Evidence& evidence;
  const Visit& visit;

  bool at_least(Trials trials, double p) const {
    return shows_at_least(trials, p, gate.confidence, evidence.method);
  }

  bool below(Trials trials, double p) const {
    return shows_below(trials, p, gate.confidence, evidence.method);
  }

  /// The bound that matters for `standing`, such as "at least 0.9875 (95%)".
  std::string bound(Trials trials, double needed, Decision standing) const {
    const bool upper = standing == Decision::reject;
    const double value =
        (upper ? upper_bound : lower_bound)(trials, gate.confidence, evidence.method);
    return fmt::format("at {} {} ({})", upper ? "most" : "least", format_probability(value, needed),
                       format_percent(gate.confidence));
  }

  static Decision standing(bool holds, bool broken) {
    if (broken)
      return Decision::reject;
    return holds ? Decision::accept : Decision::inconclusive;
  }

  void pass_rate(double p_min) const {
    const Trials counted = evidence.counted.trials;
    const Trials seen = evidence.seen.trials;
    // Runs past the counted ones may not help an accept, and can reject only if they would with
    // every unfinished run a pass.
    const Trials best{seen.passed + evidence.unfinished, seen.failed};
    const bool by_counted = below(counted, p_min);
    const bool holds = at_least(counted, p_min);
    const Decision now =
        standing(holds, by_counted || (seen.failed > counted.failed && below(best, p_min)));
    visit(now, [&] {
      return fmt::format("pass probability{} is {}, the gate needs {}",
                         evidence.seen.set_apart > 0 ? ", known bugs aside," : "",
                         bound(now == Decision::reject && !by_counted ? best : counted, p_min, now),
                         p_min);
    });
    if (holds && seen.failed > counted.failed && !at_least(seen, p_min))
      visit(Decision::inconclusive, [&] {
        return fmt::format("{} failed too, and the gate does not hold with those counted",
                           count_of(seen.failed - counted.failed, "later run"));
      });
  }

  void every_run() const {
    const uint64_t failed = evidence.seen.trials.failed;
    const bool holds = evidence.complete && evidence.counted.trials.passed > 0;
    visit(standing(holds, failed > 0), [&]() -> std::string {
      if (failed > 0)
        return count_of(failed, "run") + " failed, and without a p_min every run has to pass";
      return holds ? "every run passed" : "no run has failed, but the series is not complete";
    });
  }

  void failure_count(uint64_t allowed) const {
    const uint64_t failed = evidence.seen.trials.failed;
    // Without a p_min nothing else waits for the series to end.
    const bool holds = gate.p_min || (evidence.complete && evidence.counted.trials.passed > 0);
    visit(standing(holds, failed > allowed), [&] {
      return fmt::format("{} failed{}, the gate allows {}", count_of(failed, "run"),
                         evidence.complete ? "" : " so far", allowed);
    });
  }

  void banned_class(FailureClass banned) const {
    const uint64_t count = evidence.seen.classes.at(static_cast<size_t>(banned));
    if (count > 0)
      visit(Decision::reject, [&] {
        return fmt::format("{} failed as {}, which the gate never allows", count_of(count, "run"),
                           name_of(banned));
      });
  }

  Trials timely_at_worst(const Counts::Timeliness& runs, bool with_doubts) const {
    const uint64_t lost = with_doubts ? evidence.lost : 0;
    return {runs.within - std::min(runs.within, lost),
            runs.over + runs.unknown + (with_doubts ? evidence.doubts() : 0)};
  }

  void time_limit(const TimeLimit& limit, const Counts::Timeliness& runs,
                  const Counts::Timeliness& seen) const {
    const Trials worst = timely_at_worst(runs, false);
    const Trials best{runs.within + runs.unknown, runs.over};
    const bool holds =
        at_least(worst, limit.share()) && at_least(timely_at_worst(seen, false), limit.share());
    const Decision now = standing(holds, below(best, limit.share()));
    visit(now, [&] {
      return fmt::format(
          "the share of runs ready within {} is {}, p{} needs {}{}", format_duration(limit.within),
          bound(now == Decision::reject ? best : worst, limit.share(), now), limit.percent,
          limit.share(),
          runs.unknown > 0 ? "; " + count_of(runs.unknown, "run") +
                                 " had no time for ready, and cannot count as on time"
                           : "");
    });
  }

  static bool is_tolerated(const KnownBug& bug, uint64_t hits, uint64_t runs) {
    return static_cast<double>(hits) <= bug.rate * static_cast<double>(runs);
  }

  void known_bug(const KnownBug& bug, size_t place) const {
    const auto tolerated_in = [&](const Counts& runs) {
      return is_tolerated(bug, runs.known.at(place), runs.finished() - runs.copies);
    };
    const Counts& worse = tolerated_in(evidence.counted) ? evidence.seen : evidence.counted;
    if (tolerated_in(worse))
      return;
    const uint64_t hits = worse.known.at(place);
    const uint64_t runs = worse.finished();
    const bool broken = &worse == &evidence.counted && below({runs - hits, hits}, 1 - bug.rate);
    visit(standing(false, broken), [&] {
      return fmt::format("known bug {} showed in {} of {}, {} its tolerated {}", bug.ticket, hits,
                         count_of(runs, "run"), broken ? "surely above" : "perhaps above",
                         format_percent(bug.rate));
    });
  }

  /// Whether the gate is met with every doubt taken against the image.
  bool holds_at_worst(const Counts& runs) const {
    const Trials worst = evidence.at_worst(runs);
    bool holds = !is_hopeless(gate, evidence) && (!gate.p_min || at_least(worst, *gate.p_min));
    for (size_t i = 0; i < gate.time_limits.size(); ++i)
      holds = holds &&
              at_least(timely_at_worst(runs.timeliness.at(i), true), gate.time_limits[i].share());
    for (size_t i = 0; i < gate.known.size(); ++i)
      holds =
          holds && is_tolerated(gate.known[i], runs.known.at(i) + evidence.lost, runs.finished());
    return holds;
  }

  void doubts() const {
    const uint64_t copies = evidence.seen.copies;
    if (evidence.doubts() + copies == 0 ||
        (holds_at_worst(evidence.counted) && holds_at_worst(evidence.seen)))
      return;
    visit(Decision::inconclusive, [&] {
      std::vector<std::string> parts;
      if (evidence.seen.doubts > 0)
        parts.push_back(fmt::format("{} without a verdict, which the guest may have caused",
                                    count_of(evidence.seen.doubts, "run")));
      if (evidence.lost > 0)
        parts.push_back(
            fmt::format("up to {} lost to the journal's damage", count_of(evidence.lost, "run")));
      if (copies > 0)
        parts.push_back(fmt::format("{} with the same text as another", count_of(copies, "log")));
      return fmt::format("the gate would not hold if these runs had failed: {}",
                         fmt::join(parts, "; "));
    });
  }

  void all() const {
    if (gate.p_min)
      pass_rate(*gate.p_min);
    else if (!gate.max_failures)
      every_run();
    if (gate.max_failures)
      failure_count(*gate.max_failures);
    for (const FailureClass banned : gate.never)
      banned_class(banned);
    for (size_t i = 0; i < gate.time_limits.size(); ++i)
      time_limit(gate.time_limits[i], evidence.counted.timeliness.at(i),
                 evidence.seen.timeliness.at(i));
    for (size_t i = 0; i < gate.known.size(); ++i)
      known_bug(gate.known[i], i);
    doubts();
  }
};

} // namespace

bool is_hopeless(const Gate& gate, const Evidence& evidence) {
  // A launch whose console was read shows no panic, but may have been a hang or a dead board.
  const auto may_be_banned = [&](FailureClass banned) {
    return evidence.lost > 0 || (evidence.doubts() > 0 && (banned == FailureClass::timeout ||
                                                           banned == FailureClass::missing_marker));
  };
  return evidence.at_worst(evidence.seen).failed >
             gate.max_failures.value_or(gate.p_min ? UINT64_MAX : 0) ||
         std::ranges::any_of(gate.never, may_be_banned);
}

Decision decide(const Gate& gate, const Evidence& evidence) {
  Decision worst = Decision::accept;
  const Visit visit = [&](Decision standing, const auto& /*words*/) {
    worst = std::max(worst, standing);
  };
  Conditions{gate, evidence, visit}.all();
  return earned(worst, gaps_in(gate, evidence));
}

std::vector<std::string> reasons(const Gate& gate, const Evidence& evidence) {
  const Decision decision = decide(gate, evidence);
  std::vector<std::string> result;
  const Visit visit = [&](Decision standing, const auto& words) {
    if (standing == decision)
      result.push_back(words());
  };
  Conditions{gate, evidence, visit}.all();
  if (decision == Decision::inconclusive)
    std::ranges::move(gaps_in(gate, evidence), std::back_inserter(result));
  return result;
}

std::optional<uint64_t> runs_needed(const Gate& gate, uint64_t failures, Method method,
                                    const std::vector<Counts::Timeliness>& lateness) {
  if (failures > gate.max_failures.value_or(UINT64_MAX))
    return std::nullopt;
  auto needed =
      gate.p_min ? runs_needed(*gate.p_min, failures, gate.confidence, method) : std::nullopt;
  if (!gate.p_min && !gate.time_limits.empty() && (failures == 0 || gate.max_failures))
    needed = 1;
  for (size_t i = 0; needed && i < gate.time_limits.size(); ++i) {
    const uint64_t late = i < lateness.size() ? lateness[i].over + lateness[i].unknown : 0;
    const auto passes = runs_needed(gate.time_limits[i].share(), late, gate.confidence, method);
    needed = passes ? std::optional(std::max(*needed, *passes + failures)) : std::nullopt;
  }
  return needed;
}

std::string format_probability(double p, std::optional<double> threshold) {
  int digits = 4;
  for (; digits < 12; ++digits) {
    const double scale = std::pow(10, digits);
    const double shown = std::round(p * scale) / scale;
    const bool crosses = threshold && (shown < *threshold) != (p < *threshold);
    if (!crosses && (p == 1 || (1 - p) * scale >= 10))
      break;
  }
  return fmt::format("{:.{}f}", p, digits);
}

std::string format_percent(double share) {
  return fmt::format("{:.6g}%", share * 100);
}

} // namespace bootfarm
