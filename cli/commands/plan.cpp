#include <fmt/core.h>

#include "cli/flags.hpp"
#include "cli/terminal.hpp"
#include "cli/terminal_observer.hpp"
#include "host/experiment/sources.hpp"
#include "models/errors.hpp"
#include "parsers/profile/profile_reader.hpp"
#include "reports/plan_report.hpp"
#include "workflows/campaign/trial_boots.hpp"

namespace bootfarm {

Exit plan_command(const PlanArguments& arguments) {
  PlanQuestion question{.failures = integer_flag("--failures", arguments.failures, 0, limits::runs),
                        .runs = integer_flag("-n", arguments.runs, 1, limits::runs),
                        .budget = duration_flag("--for", arguments.budget),
                        .failure_rate = share_flag("--failure-rate", arguments.failure_rate)};
  if (!arguments.profile && (question.budget || !arguments.overrides.empty()))
    throw InputError("--for and --set need a profile, as in: bootfarm plan rv64 --for 8h");
  if (question.budget && question.runs)
    throw InputError("give either -n or --for");
  if (question.runs && question.failures > question.runs)
    throw InputError("--failures is larger than -n; a series has at most one failure a run");
  ProfileSource source;
  Gate& gate = question.gate;
  if (arguments.profile) {
    source = load_profile_source(*arguments.profile, arguments.overrides);
    gate = read_profile(source).gate;
  }
  gate.p_min = share_flag("--p-min", arguments.p_min).value_or(gate.p_min.value_or(0.99));
  gate.confidence = share_flag("--confidence", arguments.confidence).value_or(gate.confidence);
  if (gate.p_min >= 1 || gate.confidence >= 1 || gate.confidence <= 0.5)
    throw InputError(
        "--p-min must lie below 1, and --confidence between 0.5 and 1, such as 0.99 and 0.95");
  if (gate.max_failures && question.failures > gate.max_failures)
    throw InputError("--failures is larger than the gate's max_failures, so no series would pass");
  if (question.budget) {
    TerminalObserver observer;
    question.runs_per_hour = measure_runs_per_hour(source, jobs_flag(arguments.jobs), observer);
    question.runs = std::min(
        limits::runs,
        static_cast<uint64_t>(question.runs_per_hour * to_seconds(*question.budget) / 3600));
  }
  print(arguments.json ? json_report(question) : text_report(question));
  return Exit::success;
}

} // namespace bootfarm
