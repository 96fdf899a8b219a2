#include "models/campaign/decision.hpp"

#include <cmath>
#include <functional>

#include <fmt/core.h>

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
    const Trials trials = evidence.counted.trials;
    const Decision now = standing(at_least(trials, p_min), below(trials, p_min));
    visit(now, [&] {
      return fmt::format("pass probability is {}, the gate needs {}", bound(trials, p_min, now),
                         p_min);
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

  void time_limit(const TimeLimit& limit, const Counts::Timeliness& runs) const {
    const Trials worst{runs.within, runs.over + runs.unknown};
    const Trials best{runs.within + runs.unknown, runs.over};
    const Decision now = standing(at_least(worst, limit.share()), below(best, limit.share()));
    visit(now, [&] {
      return fmt::format("the share of passed runs ready within {} is {}, p{} needs {}{}",
                         format_duration(limit.within),
                         bound(now == Decision::reject ? best : worst, limit.share(), now),
                         limit.percent, limit.share(),
                         runs.unknown > 0 ? "; some logs carry no time for ready" : "");
    });
  }

  void known_bug(const KnownBug& bug, uint64_t hits) const {
    const uint64_t runs = evidence.counted.finished();
    const bool holds = static_cast<double>(hits) <= bug.rate * static_cast<double>(runs);
    const bool broken = !holds && below({runs - hits, hits}, 1 - bug.rate);
    if (!holds)
      visit(standing(holds, broken), [&] {
        return fmt::format("known bug {} showed in {} of {}, {} its tolerated {}", bug.ticket, hits,
                           count_of(runs, "run"), broken ? "surely above" : "perhaps above",
                           format_percent(bug.rate));
      });
  }

  void doubtful_errors() const {
    const uint64_t errors = evidence.seen.errors_after_output;
    const Trials worst{evidence.counted.trials.passed, evidence.counted.trials.failed + errors};
    const uint64_t allowed = gate.max_failures.value_or(gate.p_min ? UINT64_MAX : 0);
    const bool matter = errors > 0 && (evidence.seen.trials.failed + errors > allowed ||
                                       (gate.p_min && !at_least(worst, *gate.p_min)));
    if (matter)
      visit(Decision::inconclusive, [&] {
        return fmt::format(
            "{} came after the guest's first output, and counted as failures they "
            "leave the gate unmet",
            count_of(errors, "error"));
      });
  }

  void variety() const {
    const Counts& runs = evidence.counted;
    if (runs.distinct() * 2 < runs.finished())
      visit(Decision::inconclusive, [&] {
        return fmt::format("the {} runs hold only {}, which is fewer than half", runs.finished(),
                           count_of(runs.distinct(), "distinct execution"));
      });
  }

  void lost_runs() const {
    if (evidence.damaged && !evidence.complete)
      visit(Decision::inconclusive,
            [] { return "the journal is damaged, and the lost runs may hold failures"; });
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
      time_limit(gate.time_limits[i], evidence.counted.timeliness.at(i));
    for (size_t i = 0; i < gate.known.size(); ++i)
      known_bug(gate.known[i], evidence.counted.known.at(i));
    doubtful_errors();
    variety();
    lost_runs();
  }
};

} // namespace

Decision decide(const Gate& gate, const Evidence& evidence) {
  Decision worst = Decision::accept;
  const Visit visit = [&](Decision standing, const auto& /*words*/) {
    worst = std::max(worst, standing);
  };
  Conditions{gate, evidence, visit}.all();
  return worst;
}

std::vector<std::string> reasons(const Gate& gate, const Evidence& evidence) {
  const Decision decision = decide(gate, evidence);
  std::vector<std::string> result;
  const Visit visit = [&](Decision standing, const auto& words) {
    if (standing == decision)
      result.push_back(words());
  };
  Conditions{gate, evidence, visit}.all();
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
