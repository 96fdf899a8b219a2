#include "workflows/powercut/recording_run.hpp"

#include "host/campaign/console_codec.hpp"
#include "host/disks/write_recorder.hpp"
#include "parsers/advice/markers.hpp"
#include "parsers/console/console_parser.hpp"
#include "workflows/campaign/experiments.hpp"
#include "workflows/campaign/trial_boots.hpp"

#include <fmt/format.h>

namespace bootfarm {
namespace {

/// Each write waits for the log, and the deadlines may be meant for the guest's clock.
Profile patient_profile(Profile profile) {
  const auto stretch = [](Duration& deadline) {
    deadline = std::min(4 * deadline + 30s, limits::longest_duration);
  };
  for (Stage& stage : profile.stages)
    stretch(stage.deadline);
  if (profile.checks)
    stretch(profile.checks->deadline);
  return profile;
}

std::string name_of_disk(const Experiment& experiment, const DiskFile& disk, size_t place) {
  const fs::path path = disk.path;
  const bool is_own = std::ranges::any_of(experiment.inputs, [&](const Input& input) {
    return fs::path(input.path).filename() == path.filename();
  });
  return is_own ? valid_utf8(path.filename().string()) : fmt::format("disk {}", place + 1);
}

RunRecord recorded_run(const CutFolder& folder) {
  const auto record = folder.recording().find_run(1);
  if (!record || record->outcome.verdict == Verdict::error)
    throw InputError(folder.recording().path.string() + " lacks its run; record anew");
  return *record;
}

std::vector<Duration> times_of_promises(const CutFolder& folder, const RunRecord& record,
                                        const ConsoleRules& rules) {
  std::vector promised(rules.promises.size(), Duration::max());
  ConsoleParser parser(rules, true);
  read_console(folder.recording().console_file(), record.console, [&](const Stream& block) {
    for (const Event& event : parser.parse(block).events)
      if (const auto* made = std::get_if<event::Promised>(&event.what))
        promised.at(made->promise) = std::min(promised[made->promise], event.stamp.at);
  });
  return promised;
}

} // namespace

ProfileSource source_of_recording(ProfileSource source) {
  // The log of writes is served by the host, which a guest on its own clock would not wait for.
  source.overrides.emplace_back("target.clock=");
  return source;
}

void require_cuttable(const Experiment& experiment, CutMethod method) {
  const Profile& profile = experiment.profile();
  if (!profile.power_cut)
    throw InputError(fmt::format(
        "{} has no [powercut]; add that table, with the stage at which the writing begins, as in "
        "from = \"{}\"",
        experiment.source.path, profile.stages.back().name));
  if (method == CutMethod::live)
    return;
  const auto disks = experiment.machine->writable_disks();
  if (disks.empty())
    throw InputError(fmt::format("{}: {} has no writable disk, so a cut has nothing to lose; {}",
                                 profile.origin("powercut"), profile.name,
                                 profile.target.can.record_disks
                                     ? "add one, as in disk = \"data.img\""
                                     : "give --live to kill and restart the command instead"));
  for (const DiskFile& disk : disks)
    if (virtual_size(disk) > limits::recorded_disk_bytes)
      throw InputError(
          fmt::format("{} has over {} GiB, which is the limit for a recording; use a "
                      "smaller disk",
                      disk.path, limits::recorded_disk_bytes >> 30U));
}

void record_run(const CutFolder& folder, const CutPlan& plan, const Experiment& experiment,
                Observer& observer) {
  const auto recording = std::make_shared<Experiment>(experiment);
  if (plan.method == CutMethod::recorded) {
    recording->recorder = std::make_shared<WriteRecorder>();
    recording->rules = std::make_shared<const ConsoleRules>(patient_profile(experiment.profile()));
  }
  observer.note(fmt::format("{}: {} one run, into {}", experiment.profile().name,
                            recording->recorder ? "recording the writes of" : "timing",
                            folder.recording().path.string()));
  fs::remove_all(folder.recording().path);
  const TrialBoots boot(recording, {.runs = 1}, 1, observer, plan.seed, folder.recording().path);
  if (!recording->recorder)
    return;
  if (recording->recorder->is_full())
    throw InputError(fmt::format(
        "{} writes over {} GiB, or over {} times, which are the limits of a recording; test a "
        "smaller update",
        experiment.profile().name, limits::recording_bytes >> 30U, limits::recorded_writes));
  Recording writes = recording->recorder->recording();
  const auto files = experiment.machine->writable_disks();
  for (size_t i = 0; i < writes.disks.size(); ++i) {
    Recording::Disk& disk = writes.disks[i];
    disk.name = name_of_disk(experiment, files.at(i), i);
    disk.bytes = virtual_size(files[i]);
    for (const Partition& partition : partitions_of(path_of(open_as_raw(files[i])))) {
      for (const uint64_t edge : {partition.offset, partition.offset + partition.bytes})
        disk.boundaries.push_back(edge / sector_bytes);
      if (partition.file_system.starts_with("ext"))
        disk.untorn.push_back(partition.offset / sector_bytes + 3);
    }
    std::ranges::sort(disk.boundaries);
    std::ranges::sort(disk.untorn);
  }
  folder.save(writes, recording->recorder->data(), experiment.profile().stages);
}

void copy_recording(const CutFolder& from, const CutFolder& to, const CutPlan& plan,
                    const Experiment& experiment, Observer& observer) {
  if (!from.exists() || !from.recording().exists() ||
      (plan.method == CutMethod::recorded && !from.has_writes()))
    throw InputError(fmt::format("--recording: {} holds none; give a folder that `powercut` wrote",
                                 from.path.string()));
  if (const auto changed = changed_parts(from.recording().manifest(), experiment); !changed.empty())
    throw InputError(fmt::format(
        "--recording: {} was recorded with another {}; leave the flag out to record anew",
        from.path.string(), fmt::join(changed, ", ")));
  observer.note(
      fmt::format("{}: taking the recording in {}", experiment.profile().name, from.path.string()));
  fs::create_directories(to.path);
  fs::copy(from.recording().path, to.recording().path);
}

void read_recorded_run(const CutFolder& folder, const Experiment& experiment, CutPlan& plan) {
  const RunRecord record = recorded_run(folder);
  const Outcome& outcome = record.outcome;
  const PowerCut& cut = experiment.profile().power_cut.value();
  if (outcome.verdict != Verdict::pass) {
    plan.obstacle = fmt::format("the run failed with no cut at all, as {}: {}",
                                name_of(outcome.failure_class), outcome.signature);
    return;
  }
  plan.tears_superblocks = cut.tears_superblocks;
  plan.begin = cut.from > 0 ? outcome.stage_times.at(cut.from - 1) : Duration{};
  plan.end = std::max(record.lasted, outcome.time);
  plan.promised =
      times_of_promises(folder, record, ConsoleRules(patient_profile(experiment.profile())));
  const auto unmade = std::ranges::find(plan.promised, Duration::max());
  if (unmade == plan.promised.end())
    return;
  plan.obstacle = fmt::format(
      "the guest never printed '{}' after `from`, so that promise cannot be tested; check its "
      "`after`",
      cut.durable.at(unmade - plan.promised.begin()).after);
  plan.promised.clear();
}

void note_moment(const CutFolder& folder, const CutPlan& plan, CutFinding& finding) {
  const Duration time = plan.begin + finding.cut.at + 1us;
  const RunRecord record = recorded_run(folder);
  const Words stages = folder.recording().manifest().stages;
  const auto& reached = record.outcome.stage_times;
  if (const size_t awaited = std::ranges::upper_bound(reached, time) - reached.begin();
      awaited < stages.size())
    finding.stage = stages[awaited];
  const Stream console = console_stream(folder.recording().console_file(), record.console);
  if (const Words lines = guests_own_lines(plain_lines(console, UINT64_MAX, time)); !lines.empty())
    finding.console_line = clip(trim(lines.back()), limits::signature_bytes);
}

} // namespace bootfarm
