#include "workflows/mutation.hpp"

#include "host/campaign/merging.hpp"
#include "host/mechanism/site_finder.hpp"
#include "host/mutation/guest_program.hpp"
#include "parsers/mechanism/executable.hpp"
#include "parsers/profile/profile_reader.hpp"
#include "workflows/campaign/admission.hpp"
#include "workflows/campaign/checkpoint.hpp"
#include "workflows/campaign/experiments.hpp"
#include "workflows/campaign/open_campaign.hpp"
#include "workflows/campaign/runner.hpp"
#include "workflows/campaign/trial_boots.hpp"

#include <fmt/format.h>

namespace bootfarm {
namespace {

using mechanism::Site;

constexpr uint64_t default_mutants = 100;
constexpr uint64_t reaching_boots = 2;

/// Plain boots that tell which of a program's sites they reach.
class Reach {
public:
  Reach(WatchedCode code, const std::vector<Site>& sites) {
    // One that is never called has bytes that may be changed to no effect.
    for (const mechanism::Function& function : mechanism::read_executable(code.file).functions)
      code.watched.push_back(function.address);
    for (const Site& site : sites)
      for (const mechanism::Patch& patch : site.patches)
        code.watched.push_back(patch.address);
    std::ranges::sort(code.watched);
    code.watched.erase(std::unique(code.watched.begin(), code.watched.end()), code.watched.end());
    if (code.watched.size() > limits::watched_sites)
      throw InputError(
          fmt::format("--mutate: the program has over {} sites; choose some with --functions",
                      limits::watched_sites));
    has_run_.resize(code.watched.size());
    code_ = std::make_shared<const WatchedCode>(std::move(code));
  }

  /// Gives the failure, if a boot fails.
  std::optional<Outcome> boot(Experiment experiment, uint64_t seed, size_t jobs,
                              Observer& observer) {
    experiment.code = code_;
    std::optional<Outcome> failure;
    const TrialBoots boots(std::make_shared<const Experiment>(std::move(experiment)),
                           {.runs = reaching_boots}, jobs, observer, seed);
    for (const RunRecord& record : boots.records()) {
      if (record.outcome.verdict == Verdict::fail && !record.outcome.ended_by_known)
        failure = record.outcome;
      for (size_t i = 0; i < std::min(has_run_.size(), record.outcome.result.size()); ++i)
        has_run_[i] = has_run_[i] || record.outcome.result[i] == '1';
    }
    return failure;
  }

  bool has(const Site& site) const {
    return std::ranges::any_of(site.patches, [&](const mechanism::Patch& patch) {
      return has_run_.at(std::ranges::lower_bound(code_->watched, patch.address) -
                         code_->watched.begin());
    });
  }

  /// For each page, a change of one byte in an instruction that no boot has run.
  std::map<uint64_t, std::string> idle_changes() const {
    std::map<uint64_t, std::string> changes;
    for (size_t i = 0; i < has_run_.size(); ++i)
      if (const uint64_t at = code_->watched[i];
          !has_run_[i] &&
          (changes.empty() || code_->page_of(changes.rbegin()->first) != code_->page_of(at)))
        changes[at] = {
            static_cast<char>(code_->file.at(at - code_->address + code_->offset) ^ 0x10)};
    return changes;
  }

private:
  std::shared_ptr<const WatchedCode> code_;
  std::vector<bool> has_run_;
};

class MutationStudy {
public:
  MutationStudy(ProfileSource source, const CampaignOptions& options, Observer& observer)
      : source_(std::move(source)), options_(&options), observer_(&observer) {}

  CampaignResult run(const MutationOptions& mutation) {
    prepare();
    read_program(mutation);
    const MutationFolder folder{
        output_folder(options_->folder, cold_->profile().name + "-mutants")};
    MutationPlan plan{.program = mutation.program,
                      .is_firmware = code_.is_firmware,
                      .min_score = mutation.min_score};
    draw(plan);
    const SharedExperiment restored = plan.mutants.empty() ? nullptr : move_to_checkpoint(plan);
    std::ranges::stable_sort(plan.mutants, {}, &MutationPlan::Mutant::part);
    // Enough control runs to show an image that fails by itself, or a host that is overloaded.
    std::map<MutationPart, uint64_t> runs{{MutationPart::control, 2 + plan.mutants.size() / 20}};
    for (MutationPlan::Mutant& mutant : plan.mutants)
      mutant.run = ++runs[mutant.part];
    folder.save(plan, code_.file);

    std::vector<PlannedCampaign> planned;
    std::vector<CampaignFolder> folders;
    for (const auto& [part, count] : runs) {
      const auto experiment =
          std::make_shared<Experiment>(part == MutationPart::restored ? *restored : *cold_);
      folder.load_into(*experiment, part);
      Manifest manifest = draft_manifest(*experiment, {.runs = count}, options_->seed, jobs_);
      manifest.scenario = {static_cast<size_t>(part)};
      planned.push_back({experiment,
                         CampaignWriter::claim(folders.emplace_back(folder.campaign(part)).path),
                         std::move(manifest)});
    }
    auto campaigns = begin_campaigns(std::move(planned), *observer_);
    observer_->note(fmt::format("{}: booting {}, {} at a time, into {}", cold_->profile().name,
                                count_of(plan.mutants.size(), "mutant"), jobs_,
                                folder.path.string()));
    return {run_campaigns(campaigns, jobs_, *observer_), folders};
  }

private:
  void prepare() {
    const Profile profile = read_profile(source_);
    if (profile.target.arch == nullptr)
      throw InputError(fmt::format("{}: --mutate changes a guest's memory, which takes QEMU",
                                   profile.origin("")));
    checkpoint_ = profile.checkpoint;
    // A mutant's failure needs no diagnosis, and code that runs only for one would count as tested.
    source_.overrides.insert(source_.overrides.end(),
                             {"collect=", "console.grace=0s", "console.sysrq=false",
                              "target.kvm=", "target.checkpoint="});
    cold_ = prepare_profile(source_, *observer_);
    jobs_ = admit_jobs(options_->jobs, {cold_}, *observer_);
  }

  void read_program(const MutationOptions& mutation) try {
    GuestProgram program = read_guest_program(*cold_, mutation.program, mutation.debug_file);
    code_ = watched_code_of(program.file, program.is_firmware);
    sites_ = mechanism::find_program_sites({std::move(program.file), std::move(program.debug_file),
                                            mutation.functions, mutation.source_folder});
    std::erase_if(sites_, [&](const Site& site) {
      return !std::ranges::all_of(site.patches, [&](const mechanism::Patch& patch) {
        return code_.can_patch(patch.address, patch.bytes.size());
      });
    });
    if (sites_.empty())
      throw InputError(mutation.functions.empty()
                           ? "it has no site for a bug; check that its sources have not changed "
                             "since it was built"
                           : "no function that --functions matches has a site for a bug; a "
                             "stripped program needs --debug-file");
    if (!sites_.front().source.file.empty() &&
        std::ranges::all_of(sites_, [](const Site& site) { return site.source.text.empty(); }))
      observer_->note(
          fmt::format("warning: {} is missing, or has changed since the build; give --source",
                      sites_.front().source.file));
  } catch (const InputError& error) {
    throw InputError(fmt::format("--mutate {}: {}", mutation.program, error.what()));
  }

  void draw(MutationPlan& plan) {
    observer_->note(fmt::format("{}: learning which of {} a plain boot reaches", plan.program,
                                count_of(sites_.size(), "site")));
    Reach reach(code_, sites_);
    const auto failure = reach.boot(*cold_, options_->seed, jobs_, *observer_);
    std::vector<bool> is_reached;
    std::ranges::transform(sites_, std::back_inserter(is_reached),
                           [&](const Site& site) { return reach.has(site); });
    const auto guard = failure ? std::nullopt : find_guard(reach);
    draw_image_mutants(plan, sites_, is_reached,
                       failure || guard ? 0 : options_->plan.runs.value_or(default_mutants),
                       options_->seed);
    if (failure)
      plan.obstacle = fmt::format("the image fails with no bug planted, as {}: {}",
                                  name_of(failure->failure_class), failure->signature);
    else if (guard)
      plan.obstacle = fmt::format(
          "the boot fails on any change of the program's bytes, as a checksum would, so every "
          "mutant would seem caught; turn that check off for the study: {}",
          guard->signature);
    else if (plan.reached == 0)
      plan.obstacle = "a plain boot runs none of the program; add a check or a probe that uses it";
  }

  /// The failure of a boot in which only code that does not run is changed.
  std::optional<Outcome> find_guard(const Reach& reach) const {
    Experiment experiment = *cold_;
    experiment.code = std::make_shared<const WatchedCode>(code_);
    experiment.replayed =
        RunSpec{.seed = run_seed(options_->seed, 1), .changes = {.patches = reach.idle_changes()}};
    const Outcome outcome =
        TrialBoots(std::make_shared<const Experiment>(experiment), {.runs = 1}, 1, *observer_)
            .records()
            .at(0)
            .outcome;
    const bool is_noticed = outcome.verdict == Verdict::fail && !outcome.ended_by_known &&
                            outcome.result.find('1') == std::string::npos;
    return is_noticed ? std::optional(outcome) : std::nullopt;
  }

  /// The experiment that stops at a stage.
  Experiment up_to(size_t stage) const {
    Profile profile = cold_->profile();
    profile.stages.resize(stage + 1);
    profile.checks.reset();
    profile.measures.clear();
    profile.console.settle.reset();
    std::erase_if(profile.rules, [&](const Rule& rule) { return rule.stage > stage; });
    Experiment experiment = *cold_;
    experiment.rules = std::make_shared<const ConsoleRules>(std::move(profile));
    experiment.pace = {};
    return experiment;
  }

  /// A mutant may start from a checkpoint if its code has not run by then. Null if none does.
  SharedExperiment move_to_checkpoint(MutationPlan& plan) {
    const Profile& profile = cold_->profile();
    const size_t left_for_later = profile.steps() > profile.stages.size() ? 1 : 2;
    // A restored run has no time from its launch, which a gate on times would need.
    if (code_.is_firmware || profile.target.clock != RunClock::host ||
        !profile.gate.time_limits.empty() ||
        (!checkpoint_ && profile.stages.size() < left_for_later))
      return nullptr;
    const size_t stage = checkpoint_.value_or(profile.stages.size() - left_for_later);
    try {
      ProfileSource source = source_;
      source.overrides.push_back("target.checkpoint=" + profile.stages[stage].name);
      SharedExperiment restored = prepare_profile(std::move(source), *observer_);
      Reach early(code_, sites_);
      const auto is_late = [&](const MutationPlan::Mutant& mutant) {
        return !early.has(mutant.site);
      };
      if (early.boot(up_to(stage), options_->seed, jobs_, *observer_) ||
          std::ranges::none_of(plan.mutants, is_late))
        return nullptr;
      restored = take_checkpoint(restored, *observer_);
      Reach later(code_, sites_);
      if (const auto failure = later.boot(*restored, options_->seed, jobs_, *observer_))
        throw InputError("a plain boot fails from the checkpoint: " + failure->signature);
      for (MutationPlan::Mutant& mutant : plan.mutants)
        mutant.part =
            is_late(mutant) && later.has(mutant.site) ? MutationPart::restored : MutationPart::cold;
      return restored;
    } catch (const std::runtime_error& obstacle) {
      observer_->note(
          fmt::format("every mutant boots cold: {}", some_lines(obstacle.what(), 1, true).front()));
      return nullptr;
    }
  }

  ProfileSource source_;
  const CampaignOptions* options_;
  Observer* observer_;
  /// The profile's own.
  std::optional<size_t> checkpoint_;
  SharedExperiment cold_;
  size_t jobs_ = 1;
  WatchedCode code_;
  std::vector<Site> sites_;
};

} // namespace

CampaignResult study_mutants(ProfileSource source, const MutationOptions& mutation,
                             const CampaignOptions& options, Observer& observer) {
  source.only_given_faults = true;
  source.mutated = mutation.program;
  return MutationStudy(std::move(source), options, observer).run(mutation);
}

Mutation read_mutation(const MutationFolder& folder) {
  Mutation mutation(folder.plan());
  for (const MutationPart part :
       {MutationPart::control, MutationPart::cold, MutationPart::restored}) {
    const CampaignFolder campaign = folder.campaign(part);
    // Only the control has to be there, since it names the stages and the checks.
    if (part != MutationPart::control && !campaign.exists())
      continue;
    mutation.add(load_series({campaign}));
    campaign.read_runs([&](const RunRecord& record) {
      if (record.outcome.verdict != Verdict::error)
        mutation.add(part, record);
    });
  }
  return mutation;
}

} // namespace bootfarm
