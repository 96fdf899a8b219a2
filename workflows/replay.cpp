#include "workflows/replay.hpp"

#include <fmt/core.h>

#include "host/campaign/console_codec.hpp"
#include "host/system.hpp"
#include "workflows/campaign/checkpoint.hpp"
#include "workflows/campaign/experiments.hpp"
#include "workflows/campaign/trial_boots.hpp"

namespace bootfarm {
namespace {

void hold_for_debugger(Experiment& experiment, uint16_t port, Observer& observer) {
  const Target target = experiment.profile().target;
  if (!target.can.debug)
    throw InputError(
        fmt::format("--gdb needs QEMU, and the target is {}", machine_type_of(target).name));
  const auto address = fmt::format("127.0.0.1:{}", free_loopback_port(port));
  experiment.machine = experiment.machine->with_debugger(address);
  if (target.clock != RunClock::guest) {
    // The time at a breakpoint would miss the deadlines.
    Profile patient = experiment.profile();
    for (Stage& stage : patient.stages)
      stage.deadline = limits::longest_duration;
    if (patient.checks)
      patient.checks->deadline = limits::longest_duration;
    experiment.rules = std::make_shared<const ConsoleRules>(std::move(patient));
  }
  const fs::path symbols = folder_of(experiment.source) / target.symbols;
  const bool is_elf =
      fs::is_regular_file(symbols) && read_at(open_input(symbols), 0, 4) == "\177ELF";
  observer.note(fmt::format(
      "the machine is held before its first instruction, and again at its verdict; attach with:\n"
      "  gdb-multiarch {}-ex 'target remote {}'\nend it with gdb's kill, or Ctrl-C here",
      is_elf ? shell_quote(symbols.string()) + " " : "", address));
}

} // namespace

Replay replay_run(const ReplayOptions& options, Observer& observer) {
  const uint64_t run = options.run;
  const CampaignFolder folder = require_campaign_of(options.folder, run);
  const auto original = folder.find_run(run);
  if (!original || original->outcome.verdict == Verdict::error)
    throw InputError(fmt::format(
        "{} has no run {} with a verdict; `bootfarm report --format csv` lists its runs",
        options.folder, run));
  Replay replay{folder.manifest(), *original};
  const bool is_exact = replay.manifest.replays_exactly();
  if (original->console.size == 0 && !is_exact)
    throw InputError(fmt::format(
        "run {} passed, and its console was left out to keep within --disk-budget", run));
  SharedExperiment prepared;
  // The file comes first, since only it has the passwords.
  try {
    prepared = prepare_again(folder, replay.manifest, "replayed", options.overrides, observer);
  } catch (const InputError&) {
    prepared =
        prepare_again(folder, replay.manifest, "replayed", options.overrides, observer, true);
    observer.note("the profile has been edited since, and the run is replayed as it was");
  }
  const auto experiment = std::make_shared<Experiment>(*take_checkpoint(prepared, observer));
  experiment->replayed = folder.find_spec(*original);
  experiment->handover = options.handover;
  if (auto& boards = experiment->needs.boards;
      std::ranges::count(boards, original->board, &Needs::Board::name) > 0)
    std::erase_if(boards, [&](const Needs::Board& board) { return board.name != original->board; });
  if (options.debugger_port)
    hold_for_debugger(*experiment, *options.debugger_port, observer);

  // The shard that holds this run alone.
  const TrialBoots trial(experiment, {.runs = run, .shard = {run - 1, run}}, 1, observer,
                         replay.manifest.seed, options.output);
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
  return replay;
}

} // namespace bootfarm
