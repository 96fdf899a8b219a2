#include "host/mechanism/runs.hpp"

#include <fmt/format.h>

#include "host/mechanism/state_file.hpp"
#include "host/mechanism/traced_run.hpp"
#include "models/errors.hpp"

namespace bootfarm::mechanism {
namespace {

/// Why a run cannot serve as a golden one.
std::optional<std::string> flaw_of(const TracedRun& run, uint64_t states) {
  if (run.last && (run.last->width & (trace_made_thread | trace_made_process)) != 0)
    return fmt::format(
        "it is not repeatable, since it starts a {}; give it options that keep it to one",
        (run.last->width & trace_made_thread) != 0 ? "thread" : "process");
  if (run.last && run.last->condition == trace_out_of_output)
    return "it writes more than limits.output; raise that, or give it a smaller input";
  if (run.end.ran_away)
    return fmt::format(
        "it runs for more than limits.time or {} blocks of code; give it a smaller input",
        limits::golden_blocks);
  const std::string said =
      run.messages.empty() ? ""
                           : ":\n" + run.messages.substr(0, run.messages.find("If you believe"));
  if (states == 0)
    return "its own code never runs; if it lacks a library, add that one's folder to `readable`" +
           said;
  if (run.end.status > 128 && !(run.last && (run.last->width & trace_called_exit) != 0))
    return fmt::format(
        "signal {} ends it with no fault injected; give it an input that it can take{}",
        run.end.status - 128, said);
  if (!run.last)
    return "it hands over to another program; study that one" + said;
  return std::nullopt;
}

} // namespace

Golden record_golden(const StudyFolder& folder, const Study& study, size_t pair) {
  const size_t program = study.pairs[pair].program;
  const auto refuse = [&](std::string_view why) {
    fs::remove(folder.states_file(pair));
    throw InputError(fmt::format("{} cannot be studied: {}", study.pairs[pair].name, why));
  };
  const std::string executable = read_file(folder.program_file(program), limits::program_bytes);
  fs::create_directories(folder.states_file(pair).parent_path());
  StateWriter writer(folder.states_file(pair));
  Golden golden;
  const auto start = std::chrono::steady_clock::now();
  const TracedRun first = trace_run(
      folder, study, pair, executable, {limits::golden_blocks, study.limits.time},
      [&](States states) {
        writer.add(states);
        golden.states += states.size();
      },
      [&](uint64_t from, uint64_t to) { golden.cover(from, to); });
  if (const auto flaw = flaw_of(first, golden.states))
    refuse(*flaw);
  golden.took = std::chrono::steady_clock::now() - start;
  writer.finish();
  golden.end = first.end;
  golden.blocks = first.last.value().value;

  StateReader reader(folder.states_file(pair));
  ErrorFinder finder([&] { return reader.next(); });
  const TracedRun second =
      trace_run(folder, study, pair, executable, {limits::golden_blocks, study.limits.time},
                [&](States states) { finder.add(states); });
  const FirstError error = finder.finish();
  const std::string_view advice =
      (first.last.value().width & trace_read_host) != 0
          ? "it reads /proc or /sys, so give it options that do without them"
          : "look for what it takes from outside, such as its process id or a file that changes";
  if (error.type != ErrorType::none)
    refuse(fmt::format("it is not repeatable: two runs differ in {} at state {}, in {}; {}",
                       name_of(error.type), error.state + 1,
                       folder.code(program).function_at(error.address), advice));
  if (failure_between(golden.end, second.end) != FailureType::none)
    refuse(fmt::format("it is not repeatable: two runs differ in their output; {}", advice));
  replace_file(folder.output_file(pair), first.output);
  folder.save(pair, golden);
  return golden;
}

MutantResult run_mutant(const StudyFolder& folder, const Study& study, const Mutant& mutant) {
  const auto golden = folder.golden(mutant.pair);
  if (!golden)
    throw InputError("a golden run is missing; make it with `bootfarm mechanism trace`");
  // The clock is only for a mutant that waits, so it leaves room for a busy host.
  const Allowance allowance{
      golden->blocks * study.limits.slowdown,
      std::max<Duration>(study.limits.time, golden->took * study.limits.slowdown * 4)};
  StateReader reader(folder.states_file(mutant.pair));
  ErrorFinder finder([&] { return reader.next(); });
  const std::string executable = folder.mutated(study.pairs.at(mutant.pair).program, mutant.site);
  const TracedRun run = trace_run(folder, study, mutant.pair, executable, allowance,
                                  [&](States states) { finder.add(states); });
  MutantResult result{finder.finish(), failure_between(golden->end, run.end), finder.count(),
                      run.end.status};
  if (result.failure != FailureType::wrong_output)
    return result;
  if (const fs::path output = folder.output_file(mutant.pair); fs::exists(output))
    result.diff = short_diff(read_file(output, limits::mib), run.output);
  // Stale bytes on the stack differ from run to run, and one run may happen on the tracer's.
  constexpr int untraced_runs = 3;
  for (int tried = 0; tried < untraced_runs && !result.differs_untraced; ++tried)
    result.differs_untraced =
        failure_between(run.end, run_untraced(folder, study, mutant.pair, executable,
                                              golden->took * study.limits.slowdown + 2s)) !=
        FailureType::none;
  return result;
}

} // namespace bootfarm::mechanism
