#include "workflows/doctor.hpp"

#include <unistd.h>

#include <fmt/core.h>

#include "host/experiment/image_facts.hpp"
#include "host/process/tool.hpp"
#include "host/system.hpp"
#include "parsers/advice/markers.hpp"
#include "workflows/campaign/experiments.hpp"

namespace bootfarm {
namespace {

using Level = Advice::Level;

std::vector<Advice> inspect_host() {
  const HostInfo host = describe_host();
  std::vector<Advice> advice{
      {Level::ok, "host",
       fmt::format("{} cores and {} MiB free, with {} open files allowed", host.cores,
                   available_memory() / limits::mib, raise_descriptor_limit())}};
  if (host.load > host.cores)
    advice.push_back(
        {Level::warning, "load",
         fmt::format(
             "the load is {:.1f} on {} cores, which stretches boot times; use a quieter host",
             host.load, host.cores)});
  if (std::error_code unknown; fs::space(".", unknown).available < 1024 * limits::mib)
    advice.push_back(
        {Level::warning, "disk",
         "under 1 GiB is free here; put campaigns elsewhere with -o, or use --disk-budget"});
  advice.push_back({Level::ok, "kvm",
                    access("/dev/kvm", R_OK | W_OK) == 0
                        ? "there for guests of this host's architecture, with target.kvm = true"
                        : "not usable, so all guests are emulated"});
  return advice;
}

void inspect_emulators(std::vector<Advice>& advice) {
  bool any = false;
  for (const Architecture& arch : architectures()) {
    const std::string name(arch.qemus.front());
    if (std::ranges::count(advice, name, &Advice::topic) > 0 ||
        (!arch.shares_console && !find_program(name)))
      continue;
    const auto program = find_program(name);
    any = any || program;
    const std::string version = program ? capture({*program, "--version"}, 10s).output : "";
    advice.push_back(program
                         ? Advice{Level::ok, name, version.substr(0, version.find('\n'))}
                         : Advice{Level::warning, name,
                                  fmt::format("missing; install it with: sudo apt-get install {}",
                                              arch.package)});
  }
  if (!any)
    advice.push_back(
        {Level::problem, "qemu", "no QEMU is on PATH, so only command targets can run"});
  else if (!find_program("qemu-img"))
    advice.push_back({Level::warning, "qemu-img",
                      "missing, and needed for faults on disks, checkpoints and power cuts; "
                      "install it with: sudo apt-get install qemu-utils"});
}

/// A board is booted twice, since only its second boot shows that its power went off.
void boot_and_explain(const SharedExperiment& experiment, const std::string& board,
                      std::vector<Advice>& advice, Observer& observer) try {
  observer.note(board.empty() ? "booting once" : fmt::format("booting board '{}' twice", board));
  const TrialBoots trial(experiment, {.runs = board.empty() ? 1 : 2}, 1, observer);
  if (!board.empty() && trial.records().at(0).outcome.had_output)
    advice.push_back(
        trial.records().at(1).outcome.had_output
            ? Advice{Level::ok, "board " + board, "its port opens, and its power goes off and on"}
            : Advice{Level::problem, "board " + board,
                     "it booted once, and stayed silent the second time; check that power_off "
                     "switches this board, or give it a longer off_time"});
  for (Advice& found : explain_boot(*experiment, trial, trial.records().at(0))) {
    found.topic += board.empty() ? "" : " of " + board;
    advice.push_back(std::move(found));
  }
} catch (const HostError& error) {
  advice.push_back({Level::problem, board.empty() ? "boot" : "board " + board, error.what()});
}

void inspect_experiment(const SharedExperiment& experiment, std::vector<Advice>& advice,
                        Observer& observer) {
  bool can_boot = true;
  for (Advice& trap : inspect_profile(experiment->profile(), image_facts(*experiment))) {
    can_boot = can_boot && trap.level != Level::problem;
    advice.push_back(std::move(trap));
  }
  if (!can_boot)
    return;
  if (experiment->needs.boards.empty())
    boot_and_explain(experiment, "", advice, observer);
  for (const Needs::Board& board : experiment->needs.boards) {
    const auto alone = std::make_shared<Experiment>(*experiment);
    alone->needs.boards = {board};
    alone->needs.most_errors = 1;
    boot_and_explain(alone, board.name, advice, observer);
  }
}

} // namespace

std::vector<Advice> explain_boot(const Experiment& experiment, const TrialBoots& trial,
                                 const RunRecord& record) {
  const Profile& profile = experiment.profile();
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
  for (Advice& trap : inspect_boot(profile, outcome, plain_lines(trial.console(record))))
    advice.push_back(std::move(trap));
  return advice;
}

std::vector<Advice> examine(const std::optional<ProfileSource>& source, Observer& observer) {
  std::vector<Advice> advice = inspect_host();
  if (source)
    inspect_experiment(prepare_profile(*source, observer), advice, observer);
  else
    inspect_emulators(advice);
  return advice;
}

} // namespace bootfarm
