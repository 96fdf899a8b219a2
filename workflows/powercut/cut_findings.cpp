#include "workflows/powercut/cut_findings.hpp"

#include "host/campaign/merging.hpp"
#include "host/powercut/blame.hpp"
#include "models/powercut/cut_choice.hpp"
#include "workflows/campaign/trial_boots.hpp"
#include "workflows/powercut/recording_run.hpp"

#include <fmt/format.h>

namespace bootfarm {
namespace {

/// Boots states for a shrinking, and none that the campaign or an earlier step has booted.
class StateBoots {
public:
  struct Booted {
    /// Within the campaign's folder.
    std::string folder;
    uint64_t run = 0;
    /// Empty for a pass.
    std::string failure;
    std::vector<CheckResult> checks;
  };

  StateBoots(const CutFolder& folder, const CutPlan& plan, SharedExperiment experiment, size_t jobs,
             Observer& observer)
      : folder_(&folder),
        plan_(&plan),
        experiment_(std::move(experiment)),
        jobs_(jobs),
        observer_(&observer) {
    CampaignFolder{folder.path}.read_runs([&](const RunRecord& record) {
      if (record.outcome.verdict != Verdict::error)
        note(plan.choice.cuts.at(record.run - 1).state, "", record);
    });
  }

  const CrashStates& states() const { return states_; }
  const std::set<uint64_t>& passed() const { return passed_; }
  const Booted& result_of(const CrashState& state) const { return booted_.at(key_of(state)); }

  std::vector<ShrinkResult> boot(const std::vector<CrashState>& some, const std::string& failure) {
    std::vector<RunSpec> specs;
    std::set<Key> keys;
    for (const CrashState& state : some)
      if (const Key key = key_of(state); !booted_.contains(key) && keys.insert(key).second)
        specs.push_back({.state = state});
    if (!specs.empty())
      boot_step(specs);
    std::vector<ShrinkResult> results;
    for (const CrashState& state : some) {
      const std::string& own = result_of(state).failure;
      results.push_back(own.empty()      ? ShrinkResult::passed
                        : own == failure ? ShrinkResult::failed_alike
                                         : ShrinkResult::failed_otherwise);
    }
    return results;
  }

private:
  /// Promises come in one order, so their number tells which they are.
  using Key = std::pair<uint64_t, size_t>;

  Key key_of(const CrashState& state) const {
    return {states_.content_of(state), state.promises.size()};
  }

  void note(const CrashState& state, const std::string& folder, const RunRecord& record) {
    const Outcome& outcome = record.outcome;
    const bool has_passed = outcome.verdict == Verdict::pass;
    booted_[key_of(state)] = {
        folder, record.run,
        has_passed ? "" : fmt::format("{} {}", name_of(outcome.failure_class), outcome.signature),
        outcome.checks};
    if (has_passed && state.lost.empty() && state.torn_at == 0)
      passed_.insert(state.writes);
  }

  void boot_step(const std::vector<RunSpec>& specs) {
    if (observer_->is_out_of_time())
      throw Interrupted();
    const auto step = std::make_shared<Experiment>(*experiment_);
    step->planned = std::make_shared<const std::vector<RunSpec>>(specs);
    // It has withheld the secrets of stages that a recovery does not type.
    step->source = CampaignFolder{folder_->path}.manifest().source;
    const fs::path path = folder_->next_step().path;
    const TrialBoots boots(step, {.runs = specs.size()}, jobs_, *observer_, plan_->seed, path);
    for (const RunRecord& record : boots.records())
      note(specs.at(record.run - 1).state.value(), path.lexically_relative(folder_->path), record);
  }

  const CutFolder* folder_;
  const CutPlan* plan_;
  SharedExperiment experiment_;
  size_t jobs_;
  Observer* observer_;
  CrashStates states_ = read_crash_states(*experiment_);
  std::map<Key, Booted> booted_;
  std::set<uint64_t> passed_;
};

/// A broken promise takes a cut after it, by when further writes may have been made, and lost.
CrashState cut_after(const CrashStates& states, CrashState state, Duration promised) {
  for (; state.torn_at == 0 && state.writes < states.writes_before(promised); ++state.writes)
    state.lose(state.writes);
  return state;
}

/// When the guest made the first promise that a boot found broken; zero if there is none.
Duration broken_promise(const StateBoots::Booted& booted, const Experiment& experiment) {
  const size_t verified = experiment.profile().power_cut.value().verify.size();
  const auto failed = std::ranges::find(booted.checks, CheckResult::failed);
  const size_t check = failed - booted.checks.begin();
  return failed == booted.checks.end() || check < verified
             ? Duration{}
             : experiment.recording->recording.promised.at(check - verified);
}

Words keep_disks(const CutFolder& folder, const CutFinding& finding, const Experiment& experiment) {
  const auto bases = experiment.machine->writable_disks();
  fs::create_directories(CampaignFolder{folder.path}.disk_folder());
  Words names;
  for (size_t disk = 0; disk < bases.size(); ++disk) {
    names.push_back(fmt::format("disks/cut-{}-disk-{}.img", finding.run, disk + 1));
    StateImage(*experiment.recording, disk, finding.cut.state, bases[disk])
        .save_as_raw(folder.path / names.back());
  }
  return names;
}

CutFinding shrink_group(const Group& group, const CutPlan& plan, const Experiment& experiment,
                        StateBoots& boots) {
  const uint64_t run = std::ranges::min(group.runs, {}, [&](uint64_t number) {
    const CrashState& state = plan.choice.cuts.at(number - 1).state;
    return std::tuple(state.lost_count(), state.torn_at > 0, state.writes);
  });
  const Cut& start = plan.choice.cuts[run - 1];
  const StateBoots::Booted& failed = boots.result_of(start.state);
  const Duration promised = broken_promise(failed, experiment);
  const Shrunk shrunk =
      shrink(boots.states(), cut_after(boots.states(), start.state, promised), boots.passed(),
             [&](const std::vector<CrashState>& some) { return boots.boot(some, failed.failure); });
  const StateBoots::Booted& smallest = boots.result_of(shrunk.state);
  const Duration at =
      std::max(time_of(boots.states().recording(), shrunk.state), promised - plan.begin);
  CutFinding finding{
      run, {start.kind, at, shrunk.state}, shrunk.is_smallest, smallest.folder, smallest.run};
  blame_writes(finding, shrunk, *experiment.recording, experiment.machine->writable_disks());
  return finding;
}

} // namespace

CrashStates read_crash_states(const Experiment& experiment) {
  const Fd data = open_input(experiment.recording->data_file);
  std::vector<Fd> bases;
  for (const DiskFile& disk : experiment.machine->writable_disks())
    bases.push_back(open_as_raw(disk));
  const auto read = [](const Fd& file, uint64_t sector, uint64_t count) {
    return read_at(file, sector * sector_bytes, count * sector_bytes);
  };
  return {experiment.recording->recording,
          {[&](uint64_t sector, uint64_t count) { return read(data, sector, count); },
           [&](size_t disk, uint64_t sector, uint64_t count) {
             return read(bases.at(disk), sector, count);
           }}};
}

std::vector<Group> unexplained_failures(const CutFolder& folder, const CutPlan& plan) {
  auto groups = load_series({CampaignFolder{folder.path}}, Scope::shard).failures().ranked();
  groups.resize(plan.method == CutMethod::live ? 0
                                               : std::min(groups.size(), limits::groups_to_shrink));
  std::erase_if(groups, [&](const Group& group) {
    return std::ranges::any_of(plan.findings, [&](const CutFinding& finding) {
      return std::ranges::binary_search(group.runs, finding.run);
    });
  });
  return groups;
}

void explain_failures(const CutFolder& folder, CutPlan& plan, const SharedExperiment& experiment,
                      size_t jobs, Observer& observer) try {
  StateBoots boots(folder, plan, experiment, jobs, observer);
  for (const Group& group : unexplained_failures(folder, plan)) {
    if (observer.is_out_of_time())
      return;
    observer.note(fmt::format("{}: shrinking {} × {}: {}", experiment->profile().name,
                              group.runs.size(), group.kind, group.signature));
    CutFinding finding = shrink_group(group, plan, *experiment, boots);
    note_moment(folder, plan, finding);
    if (plan.keeps_disks)
      finding.kept_disks = keep_disks(folder, finding, *experiment);
    plan.findings.push_back(std::move(finding));
    folder.save(plan);
  }
} catch (const Interrupted&) {
  // The verdict stands at the time limit, and `resume` finds the cause.
  if (!observer.is_out_of_time())
    throw;
}

} // namespace bootfarm
