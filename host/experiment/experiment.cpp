#include "host/experiment/experiment.hpp"

#include <fmt/core.h>

#include "host/machines/user_command.hpp"
#include "models/errors.hpp"
#include "models/profile/secrets.hpp"
#include "models/temporal/specification.hpp"
#include "models/text.hpp"

namespace bootfarm {

// Each has its definition in a folder of host/machines.
MachineType board_machine(), command_machine(), qemu_machine();

const MachineType& machine_type_of(const Target& target) {
  static const std::array all{board_machine(), command_machine(), qemu_machine()};
  return *std::ranges::find_if(all, [&](const MachineType& type) { return type.is_meant(target); });
}

namespace {

std::string_view what_gives(bool Capabilities::* capability) {
  if (capability == &Capabilities::send_sysrq)
    return "QEMU or a board with Linux, and a port that can send a break";
  if (capability == &Capabilities::reset || capability == &Capabilities::cut_power)
    return "QEMU or a board";
  return capability == &Capabilities::freeze ? "QEMU or a command" : "QEMU";
}

void refuse_impossible_cycle(const Profile& profile) {
  if (profile.cycle.boots > 1 && profile.cycle.by == Cycle::By::reset && !profile.target.can.reset)
    throw InputError(fmt::format(
        R"({}: a command cannot be reset; use by = "power" to start it anew, or by = "send")",
        profile.origin("cycle")));
}

/// A probe's program and its script are part of the experiment. Its other words may name its
/// output.
std::vector<PreparedProbe> prepare_probes(const Preparation& preparation) {
  const Profile& profile = preparation.profile;
  std::vector<PreparedProbe> probes;
  for (size_t i = 0; i < profile.probes(); ++i) {
    const Probe& probe = profile.checks.value().probes[i];
    probes.push_back(
        {probe.name,
         find_command(probe.command, "probe " + probe.name, "probe " + probe.name, 2, preparation)
             .process,
         profile.check_deadline()});
  }
  return probes;
}

void try_faults(const Profile& profile, const Machine& machine) {
  MachineChanges all;
  for (const Fault& fault : profile.faults)
    all.add(action_of(fault).changes);
  if (all.any() && profile.checkpoint)
    throw FaultNotInjectable("it acts before the checkpoint; try it with --set target.checkpoint=");
  if (all.any() && !profile.target.can.change)
    throw FaultNotInjectable("it changes the image");
  machine.try_changes(all);
}

void prepare_faults(Profile& profile, const Machine& machine) {
  for (const Fault& fault : profile.faults)
    if (fault.type->needs != nullptr && !(profile.target.can.*fault.type->needs))
      throw FaultNotInjectable(fmt::format("{} needs {}, and the target is {}", fault.type->name,
                                           what_gives(fault.type->needs),
                                           machine_type_of(profile.target).name));
  try {
    try_faults(profile, machine);
  } catch (const FaultNotInjectable&) {
    for (Fault& fault : profile.faults)
      if (fault.type->avoid_shim != nullptr && action_of(fault).uses_shim())
        fault.type->avoid_shim(fault, profile.stages.size());
    try_faults(profile, machine);
  }
}

/// None if the farm has to answer the guest along the way.
std::shared_ptr<const LiteralFilter> last_marker_of(const Profile& profile) {
  auto filter = std::make_shared<LiteralFilter>();
  const bool only_listens = profile.faults.empty() && !profile.types() && !profile.plans_resets() &&
                            profile.collect.commands.empty();
  const bool has_words = std::ranges::all_of(
      profile.stages.back().markers, [&](const auto& marker) { return filter->add(marker); });
  return only_listens && has_words ? filter : nullptr;
}

} // namespace

Experiment prepare_experiment(ProfileSource source, Profile profile,
                              std::optional<RecordedInputs> recorded) {
  const fs::path folder = folder_of(source);
  read_secrets(profile, true);
  const MachineType& type = machine_type_of(profile.target);
  profile.target.can = type.can(profile.target);
  Experiment experiment{.needs = type.needs(profile.target), .ingredients = parser_parts(profile)};
  InputFinder finder(profile, folder, std::move(recorded), experiment.watch);
  for (const auto& [name, value] : {std::pair{"OUTPUT", source.output}, {"COMMIT", source.commit}})
    if (!value.empty())
      experiment.environment.push_back(fmt::format("BOOTFARM_{}={}", name, value));
  refuse_impossible_cycle(profile);
  const Preparation preparation{profile,
                                finder,
                                experiment.watch,
                                experiment.ingredients,
                                experiment.warnings,
                                experiment.needs,
                                experiment.environment};
  experiment.machine = type.prepare(preparation);
  experiment.probes = prepare_probes(preparation);
  if (!profile.faults.empty()) {
    prepare_faults(profile, *experiment.machine);
    experiment.ingredients["faults"] = shell_line(profile.fault_descriptions());
  }
  const auto awaits_stage = [](const Fault& fault) {
    return fault.stage && !action_of(fault).withheld_marker;
  };
  experiment.pace = {profile.steers() || std::ranges::any_of(profile.faults, awaits_stage),
                     last_marker_of(profile)};
  experiment.is_repeatable = profile.target.clock == RunClock::guest && profile.probes() == 0;
  experiment.source = std::move(source);
  experiment.inputs = finder.inputs();
  for (const Input& input : experiment.inputs)
    experiment.ingredients[input.role] = "sha256:" + input.sha256;
  experiment.rules = std::make_shared<const ConsoleRules>(std::move(profile));
  return experiment;
}

RunSpec Experiment::spec_for(uint64_t run, uint64_t seed) const {
  if (replayed)
    return *replayed;
  if (!planned)
    return RunSpec::draw(profile().faults, seed);
  RunSpec spec = planned->at(run - 1);
  spec.seed = seed;
  return spec;
}

Launch Experiment::launch_of(uint64_t run, RunSpec spec) const {
  Launch launch{.spec = std::move(spec),
                .pace = pace,
                .environment = environment,
                .probes = probes,
                .recorder = recorder,
                .recording = recording,
                .code = code};
  launch.environment.push_back(fmt::format("BOOTFARM_RUN={}", run));
  launch.environment.push_back(fmt::format("BOOTFARM_SEED={}", launch.spec.seed));
  return launch;
}

void read_secrets(Profile& profile, bool is_needed) {
  for (Stage& stage : profile.stages) {
    const auto refuse = [&](const std::string& problem) {
      if (is_needed)
        throw InputError(fmt::format("{}: stage '{}' {}", profile.name, stage.name, problem));
    };
    if (stage.send == withheld_send)
      refuse(
          fmt::format("types a secret, which no campaign keeps; give it again with --set "
                      "'stage.{}.send=\"...\\n\"', or put the profile back where it was",
                      stage.name));
    if (stage.send_env.empty())
      continue;
    const char* given = secure_getenv(stage.send_env.c_str());
    // A secret that was read from a file often has its line end still.
    std::string_view value = given != nullptr ? given : "";
    value = value.substr(0, value.find_last_not_of("\r\n") + 1);
    if (trim(value).empty())
      refuse(fmt::format("types ${}, which is empty or not set; export it", stage.send_env));
    else if (value.size() > limits::typed_line_bytes || value.find_first_of("\r\n") != value.npos)
      refuse(fmt::format("types ${}, which has to be one line of at most {} characters",
                         stage.send_env, limits::typed_line_bytes));
    else
      stage.send = std::string(value) + "\n";
  }
}

FingerprintParts parser_parts(const Profile& profile) {
  FingerprintParts parts = judging_parts(profile);
  if (profile.specification)
    parts["properties"] = "sha256:" + sha256_of_text(profile.specification->canonical());
  parts["parser"] = std::to_string(parser_version);
  return parts;
}

std::string fingerprint_of(const FingerprintParts& ingredients) {
  std::string text;
  for (const auto& [name, value] : ingredients)
    text += fmt::format("{}:{}{}:{}", name.size(), name, value.size(), value);
  return sha256_of_text(text);
}

fs::path folder_of(const ProfileSource& source) {
  return fs::absolute(source.path).parent_path();
}

} // namespace bootfarm
