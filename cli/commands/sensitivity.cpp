#include <set>

#include <fmt/core.h>

#include "workflows/campaign/open_campaign.hpp"
#include "cli/flags.hpp"
#include "cli/terminal.hpp"
#include "host/experiment/sources.hpp"
#include "models/errors.hpp"
#include "parsers/profile/profile_reader.hpp"
#include "parsers/qemu/options.hpp"

namespace bootfarm {
namespace {

// Enough to show a detection rate of 0.86, and over in a minute or two on a small guest.
constexpr uint64_t default_runs_per_fault = 20;

struct Case {
  /// Empty for the control.
  std::string spec;
  std::string dose;
};

/// "pid1-delay:delay=1s,2s,4s" is three faults. The last option is the one that is swept.
std::vector<Case> expand_sweep(const std::string& sweep) {
  const size_t colon = sweep.find(':');
  QemuOptions fixed(colon == std::string::npos ? "" : sweep.substr(colon + 1));
  auto& entries = fixed.entries();
  const auto swept = std::find_if(entries.rbegin(), entries.rend(),
                                  [](const auto& entry) { return !entry.key.empty(); });
  if (swept == entries.rend() || swept == entries.rbegin())
    throw InputError(
        fmt::format("--sweep {}: list the sizes to try, as in pid1-delay:delay=1s,2s,4s", sweep));
  const std::vector values(swept.base() - 1, entries.end());
  entries.erase(swept.base() - 1, entries.end());
  std::vector<Case> cases;
  cases.reserve(values.size());
  const std::string& key = values.front().key;
  for (const auto& entry : values)
    cases.push_back(
        {sweep.substr(0, colon + 1) + fixed.set(key, entry.value).text(), key + "=" + entry.value});
  return cases;
}

ProfileSource with_fault(ProfileSource source, const std::string& spec) {
  source.only_given_faults = true;
  source.faults = spec.empty() ? Words{} : Words{spec};
  return source;
}

/// Every fault is read here, so that a bad one is refused before any boot.
std::vector<Case> list_cases(const SensitivityArguments& arguments, const ProfileSource& source) {
  std::vector<Case> asked = arguments.sweep ? expand_sweep(*arguments.sweep) : std::vector<Case>{};
  std::vector<Case> cases{{}};
  for (const auto name : names<FaultKind>)
    if (traits_of(from_name<FaultKind>(name).value()).standard && !arguments.only)
      cases.push_back({std::string(name)});
  for (const auto& specs : {read_profile(source).fault_descriptions(), arguments.faults})
    for (const auto& spec : specs)
      cases.push_back({spec.empty() ? "''" : spec});
  cases.insert(cases.end(), asked.begin(), asked.end());
  if (cases.size() == 1 || cases.size() > limits::scenarios)
    throw InputError(fmt::format("a study takes 1 to {} faults; give them with --fault or --sweep",
                                 limits::scenarios - 1));
  std::set<Words> seen;
  std::erase_if(cases, [&](const Case& one) {
    return !seen.insert(read_profile(with_fault(source, one.spec)).fault_descriptions()).second &&
           one.dose.empty();
  });
  return cases;
}

} // namespace

Exit sensitivity_command(const SensitivityArguments& arguments) {
  const uint64_t runs =
      integer_flag("-n", arguments.runs, 1, limits::runs).value_or(default_runs_per_fault);
  const uint64_t seed = seed_flag(arguments.seed);
  const ProfileSource source = load_profile_source(arguments.profile, arguments.overrides);
  const auto cases = list_cases(arguments, source);
  Conductor conductor(arguments.farm);
  const Subject control = prepare_subject(with_fault(source, ""));
  const size_t jobs = admit_jobs(arguments.farm.jobs, {control});

  std::vector<std::pair<Subject, Manifest>> planned;
  for (const auto& [spec, dose] : cases) {
    Scenario scenario{planned.size(), dose};
    Subject subject{with_fault(source, spec), control.experiment};
    try {
      subject = spec.empty() ? control : prepare_subject(subject.source);
    } catch (const FaultNotInjectable& obstacle) {
      scenario.obstacle = obstacle.what();
    }
    Manifest manifest =
        draft_manifest(subject, {.runs = scenario.obstacle.empty() ? runs : 0}, seed, jobs);
    if (!scenario.obstacle.empty())
      manifest.faults = read_profile(subject.source).fault_descriptions();
    manifest.scenario = std::move(scenario);
    planned.emplace_back(std::move(subject), std::move(manifest));
  }

  const fs::path top =
      output_folder(arguments.folder, control.experiment->profile().name + "-sensitivity");
  std::set<std::string> taken;
  std::vector<PlannedCampaign> claimed;
  std::vector<CampaignFolder> folders;
  for (auto& [subject, manifest] : planned) {
    std::string name = manifest.faults.empty()
                           ? "none"
                           : std::string(name_of(kind_of(manifest.faults.front()).value()));
    if (!taken.insert(name).second)
      name += fmt::format("-{}", claimed.size());
    folders.push_back({top / name});
    claimed.push_back({subject, CampaignWriter::claim(top / name), std::move(manifest)});
  }
  auto campaigns = begin_campaigns(std::move(claimed));
  say(fmt::format("{}: booting {} scenarios in turn, {} at a time, into {}",
                  control.experiment->profile().name, cases.size(), jobs, top.string()));
  return conductor.report(conductor.conduct(campaigns, jobs), folders);
}

} // namespace bootfarm
