#include "workflows/sensitivity.hpp"

#include <set>

#include <fmt/core.h>

#include "parsers/profile/profile_reader.hpp"
#include "parsers/qemu/options.hpp"
#include "workflows/campaign/admission.hpp"
#include "workflows/campaign/experiments.hpp"
#include "workflows/campaign/open_campaign.hpp"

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
std::vector<Case> list_cases(const FaultChoice& choice, const ProfileSource& source) {
  std::vector<Case> asked = choice.sweep ? expand_sweep(*choice.sweep) : std::vector<Case>{};
  std::vector<Case> cases{{}};
  for (const FaultType& type : fault_types())
    if (type.is_standard && !choice.only)
      cases.push_back({std::string(type.name)});
  for (const auto& specs : {read_profile(source).fault_descriptions(), choice.faults})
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

CampaignResult study_sensitivity(const ProfileSource& source, const FaultChoice& choice,
                                 const CampaignOptions& options, Observer& observer) {
  const uint64_t runs = options.plan.runs.value_or(default_runs_per_fault);
  const auto cases = list_cases(choice, source);
  const SharedExperiment control = prepare_profile(with_fault(source, ""), observer);
  const size_t jobs = admit_jobs(options.jobs, {control}, observer);
  std::vector<std::pair<SharedExperiment, Manifest>> planned;
  for (const auto& [spec, dose] : cases) {
    Scenario scenario{planned.size(), dose};
    SharedExperiment experiment = control;
    try {
      experiment = spec.empty() ? control : prepare_profile(with_fault(source, spec), observer);
    } catch (const FaultNotInjectable& reason) {
      scenario.obstacle = reason.what();
    }
    Manifest manifest = draft_manifest(*experiment, {.runs = scenario.obstacle.empty() ? runs : 0},
                                       options.seed, jobs);
    if (!scenario.obstacle.empty()) {
      manifest.source = with_fault(manifest.source, spec);
      manifest.faults = read_profile(manifest.source).fault_descriptions();
    }
    manifest.scenario = std::move(scenario);
    planned.emplace_back(std::move(experiment), std::move(manifest));
  }
  const fs::path top = output_folder(options.folder, control->profile().name + "-sensitivity");
  std::set<std::string> taken;
  std::vector<PlannedCampaign> claimed;
  std::vector<CampaignFolder> folders;
  for (auto& [experiment, manifest] : planned) {
    std::string name = manifest.faults.empty()
                           ? "none"
                           : std::string(find_fault_type(manifest.faults.front())->name);
    if (!taken.insert(name).second)
      name += fmt::format("-{}", claimed.size());
    folders.push_back({top / name});
    claimed.push_back({experiment, CampaignWriter::claim(top / name), std::move(manifest)});
  }
  auto campaigns = begin_campaigns(std::move(claimed), observer);
  observer.note(fmt::format("{}: booting {} scenarios in turn, {} at a time, into {}",
                            control->profile().name, cases.size(), jobs, top.string()));
  return {run_campaigns(campaigns, jobs, observer), folders};
}

} // namespace bootfarm
