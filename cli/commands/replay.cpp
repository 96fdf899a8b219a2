#include <fmt/core.h>
#include "cli/flags.hpp"
#include "cli/terminal.hpp"
#include "workflows/campaign/trial_boots.hpp"
#include "host/campaign/console_codec.hpp"
#include "host/loopback.hpp"
#include "host/qemu/architecture.hpp"
#include "models/errors.hpp"
#include "models/limits.hpp"
#include "models/text.hpp"
#include "reports/replay_report.hpp"

namespace bootfarm {
namespace {

Subject under_debugger(const Subject& subject, const FlagValue& typed_port) {
  const Target& target = subject.experiment->profile().target;
  if (target.is_command())
    throw InputError("--gdb needs QEMU, and the target is a command");
  const auto address =
      fmt::format("127.0.0.1:{}", free_loopback_port(static_cast<uint16_t>(
                                      integer_flag("--port", typed_port, 0, 65535).value_or(0))));
  auto experiment = std::make_shared<Experiment>(*subject.experiment);
  experiment->base.debugged = true;
  experiment->run_arguments = {"-gdb", "tcp:" + address};
  if (target.clock != RunClock::guest) {
    // The time at a breakpoint would miss them.
    Profile patient = experiment->profile();
    for (Stage& stage : patient.stages)
      stage.deadline = limits::longest_duration;
    if (patient.checks)
      patient.checks->deadline = limits::longest_duration;
    experiment->rules = std::make_shared<const ConsoleRules>(std::move(patient));
  }
  const fs::path symbols = folder_of(subject.source) / target.symbols;
  const bool is_elf =
      fs::is_regular_file(symbols) && read_at(open_input(symbols), 0, 4) == "\177ELF";
  say(fmt::format(
      "the machine is held before its first instruction, and again at its verdict; attach with:\n"
      "  gdb-multiarch {}-ex 'target remote {}'\nend it with gdb's kill, or Ctrl-C here",
      is_elf ? shell_quote(symbols.string()) + " " : "", address));
  return {subject.source, experiment};
}

} // namespace

Exit replay_command(const ReplayArguments& arguments) {
  const uint64_t run = integer_flag("RUN", arguments.run, 1, limits::runs).value();
  const CampaignFolder folder = require_campaign_of(arguments.folder, run);
  const auto original = folder.find_run(run);
  if (!original || original->outcome.verdict == Verdict::error)
    throw InputError(fmt::format(
        "{} has no run {} with a verdict; `bootfarm report --format csv` lists its runs",
        arguments.folder, run));
  Replay replay{folder.manifest(), *original};
  const bool is_exact = replay.manifest.clock == RunClock::guest;
  if (original->console.size == 0 && !is_exact)
    throw InputError(fmt::format(
        "run {} passed, and its console was left out to keep within --disk-budget", run));
  Subject subject = prepare_again(folder, replay.manifest, "replayed", arguments.overrides);
  if (arguments.gdb || arguments.port)
    subject = under_debugger(subject, arguments.port);

  // The shard that holds this run alone.
  const Trial trial(subject, {.runs = run, .shard = {run - 1, run}}, 1, replay.manifest.seed,
                    arguments.output);
  replay.again = trial.records().at(0);
  if (original->console.size > 0)
    replay.divergence = find_divergence(console_stream(folder.console_file(), original->console),
                                        trial.console(replay.again), is_exact);
  // The first parser stopped listening at ready, perhaps in the middle of a line.
  if (const auto& first = replay.divergence;
      first && first->replay && original->outcome.verdict == Verdict::pass &&
      replay.again.outcome.verdict == Verdict::pass &&
      replay.manifest.ingredients["parser"] == "1" &&
      (!first->original || (!first->original->text.ends_with('\n') &&
                            first->replay->text.starts_with(first->original->text))))
    replay.divergence.reset();
  replay.identical = original->console.size > 0 ? !replay.divergence
                                                : original->execution == replay.again.execution;
  print(arguments.json ? json_report(replay) : text_report(replay));
  return replay.identical ? Exit::success : Exit::rejected;
}

} // namespace bootfarm
