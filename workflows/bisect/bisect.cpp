#include "workflows/bisect/bisect.hpp"

#include <fmt/core.h>

#include "host/bisect/bisect_folder.hpp"
#include "host/campaign/merging.hpp"
#include "host/signals.hpp"
#include "models/statistics/distribution.hpp"
#include "models/statistics/two_samples.hpp"
#include "parsers/profile/profile_reader.hpp"
#include "parsers/profile/withholding.hpp"
#include "workflows/campaign/admission.hpp"
#include "workflows/campaign/experiments.hpp"
#include "workflows/campaign/open_campaign.hpp"
#include "workflows/campaign/runner.hpp"

namespace bootfarm {
namespace {

// Each end boots this often, to find what is slow. No gate can end a step at a slow boot, so none
// is longer.
constexpr uint64_t timing_runs = 20;
// A commit that fails this often in a row for other reasons hides what is hunted.
constexpr uint64_t most_mute_runs = 20;

/// The hunt is to stop, with what it has.
struct OutOfTime {};

History history_of(const BisectOptions& options) {
  std::vector<std::vector<size_t>> parents;
  parents.reserve(options.revisions.size());
  for (const Revision& revision : options.revisions)
    parents.push_back(revision.parents);
  return History(parents);
}

/// Carries a hunt through. Each step is a campaign, and the hunt's state is what those hold.
class Bisection {
public:
  /// `source` is the hunt's profile with its secrets.
  Bisection(BisectFolder folder, ProfileSource source, std::optional<size_t> jobs,
            BisectObserver observer)
      : folder_(std::move(folder)),
        source_(std::move(source)),
        observer_(std::move(observer)),
        jobs_(jobs.value_or(options_.jobs)) {}

  BisectFindings run();

private:
  /// False if it does not build.
  bool prepare(size_t revision);
  void check_ends();
  std::vector<double> values_of(const Series& step) const;
  void find_threshold();
  /// Takes the next step from disk, if it is there, and finishes it. None if the commit is skipped.
  std::optional<Series> take_step(size_t revision, Plan plan);
  OpenCampaign open_step(const CampaignFolder& step, size_t revision, Plan plan);
  bool boot_cold(size_t revision, std::string_view why);
  void weigh_doubts();
  void weigh(size_t revision, const Series& series);
  bool is_end(size_t revision) const;
  /// Throws InputError for an end.
  void skip(size_t revision, std::string_view why);
  void search();

  BisectFolder folder_;
  const BisectOptions& options_ = folder_.options();
  ProfileSource source_;
  BisectObserver observer_;
  size_t jobs_;
  BisectSearch search_{history_of(options_), options_.confidence, options_.rarest};
  BisectFindings findings_{.options = options_,
                           .folder = folder_.path(),
                           .manifest = draft_manifest(source_, read_profile(source_), {}),
                           .threshold = options_.slower_than
                                            ? std::optional(to_seconds(*options_.slower_than))
                                            : std::nullopt};
  std::map<size_t, SharedExperiment> experiments_;
  /// By revision: runs in a row that told nothing of what is hunted.
  std::map<size_t, uint64_t> mute_runs_;
  /// Each step, with its launches that have no verdict counted as failures.
  std::vector<std::pair<size_t, Trials>> at_worst_;
  uint64_t doubts_ = 0;
  Duration building_{};
  size_t timed_builds_ = 0;
};

bool Bisection::prepare(size_t revision) {
  if (experiments_.contains(revision))
    return true;
  const Revision& wanted = options_.revisions.at(revision);
  if (!folder_.was_built(wanted))
    observer_.farm.note(fmt::format("building {} {}", options_.short_name(revision), wanted.title));
  const auto build =
      folder_.build(wanted, [&] { return is_stop_requested() || observer_.farm.is_out_of_time(); });
  if (!build && is_stop_requested())
    throw Interrupted();
  if (!build)
    throw OutOfTime();
  building_ += build->took;
  timed_builds_ += build->took > 0s ? 1 : 0;
  findings_.builds += options_.build.empty() ? 0 : 1;

  ProfileSource source = source_;
  source.output = build->output;
  source.commit = options_.build.empty() ? "" : wanted.name;
  try {
    if (build->output.empty())
      throw InputError(fmt::format("it does not build; see {}", build->log.string()));
    if (fs::is_directory(build->output) && fs::is_empty(build->output))
      throw InputError("the build left nothing in $BOOTFARM_OUTPUT; copy the image there");
    experiments_[revision] = prepare_profile(source, observer_.farm);
    return true;
  } catch (const InputError& error) {
    // The hunt cannot go on without an end, so the next try builds it again.
    if (is_end(revision))
      folder_.forget_build(wanted);
    skip(revision, error.what());
    return false;
  }
}

bool Bisection::is_end(size_t revision) const {
  return revision == 0 || revision + 1 == options_.revisions.size();
}

void Bisection::skip(size_t revision, std::string_view why) {
  if (is_end(revision))
    throw InputError(fmt::format("the {} revision, {}: {}", revision == 0 ? "good" : "bad",
                                 options_.short_name(revision), why));
  observer_.farm.note(fmt::format("skipping {}: {}", options_.short_name(revision), why));
  search_.skip(revision);
  findings_.skipped.push_back(revision);
}

void Bisection::check_ends() {
  const size_t bad = options_.revisions.size() - 1;
  prepare(0);
  prepare(bad);
  search_.note_built(0);
  const SharedExperiment& before = experiments_.at(0);
  const SharedExperiment& after = experiments_.at(bad);
  const bool same_output =
      sha256_of_tree(before->source.output) == sha256_of_tree(after->source.output);
  // A command may find the output by its environment alone.
  if (!before->profile().target.can.list_inputs ? same_output
                                                : before->ingredients == after->ingredients)
    throw InputError(fmt::format(
        "the good and the bad revision give the same image, so nothing between them can be to "
        "blame; {}",
        same_output
            ? "check the two ends, and the build command"
            : R"(point the profile at the build, as in kernel = "$BOOTFARM_OUTPUT/Image")"));
}

/// What fails before the checkpoint may be the very failure that is hunted. Times from a cold boot
/// compare with no others, so a hunt for a slowdown skips the commit instead.
bool Bisection::boot_cold(size_t revision, std::string_view why) {
  if (options_.slowdown) {
    skip(revision, why);
    return false;
  }
  observer_.farm.note(
      fmt::format("{} is booted cold, since {}", options_.short_name(revision), why));
  ProfileSource source = experiments_.at(revision)->source;
  source.overrides.emplace_back("target.checkpoint=");
  experiments_[revision] = prepare_profile(source, observer_.farm);
  return true;
}

OpenCampaign Bisection::open_step(const CampaignFolder& step, size_t revision, Plan plan) {
  const SharedExperiment& experiment = experiments_.at(revision);
  if (step.exists()) {
    // Whether it booted cold is the step's own matter.
    const Manifest kept = step.manifest();
    if (std::ranges::any_of(changed_parts(kept, *experiment), [&](const auto& part) {
          return kept.checkpoint == experiment->profile().checkpoint_name() ||
                 (part != "checkpoint" && part != "qemu arguments");
        }))
      throw InputError(fmt::format(
          "{} has changed since {} booted it; restore it, or start a new hunt with another -o",
          options_.short_name(revision), step.path.string()));
    return reopen_campaign(
        step, [&](const Manifest& /*manifest*/) { return experiment; }, observer_.farm);
  }
  Manifest manifest =
      draft_manifest(*experiment, plan, run_seed(options_.seed, findings_.steps + 1), jobs_);
  manifest.gate = {.max_failures = 0, .known = manifest.gate.known};
  manifest.labels = {{"commit", options_.revisions[revision].name},
                     {"revision", std::to_string(revision)}};
  return begin_campaign({experiment, CampaignWriter::claim(step.path), std::move(manifest)},
                        observer_.farm);
}

std::optional<Series> Bisection::take_step(size_t revision, Plan plan) {
  const CampaignFolder step = folder_.step(findings_.steps + 1);
  jobs_ = admit_jobs(jobs_, {experiments_.at(revision)}, observer_.farm);
  if (step.exists() && step.manifest().checkpoint.empty() &&
      experiments_.at(revision)->profile().checkpoint)
    boot_cold(revision, "it failed before the checkpoint");
  std::vector<OpenCampaign> campaigns;
  try {
    campaigns.push_back(open_step(step, revision, plan));
  } catch (const GuestFailure& failure) {
    if (!boot_cold(revision, failure.what()))
      return std::nullopt;
    campaigns.push_back(open_step(step, revision, plan));
  }
  const Ending ending =
      campaigns.front().experiment ? run_campaigns(campaigns, jobs_, observer_.farm) : Ending{};
  folder_.withhold(withheld_stages(campaigns.front().writer.manifest().source));
  if (ending.reason == StopReason::time_limit)
    throw OutOfTime();
  throw_unless_finished(ending);
  Series series = load_series({step});
  ++findings_.steps;
  findings_.boots += series.everything().finished();
  findings_.manifest = series.manifest();
  findings_.elapsed += series.costs().elapsed;
  return series;
}

/// Steps follow each other for hours, in which the host's load changes. A user's own limit is in
/// the time that reports show.
std::vector<double> Bisection::values_of(const Series& step) const {
  return step.values_of(options_.figure(), options_.slower_than ? LessWait::no : LessWait::once);
}

void Bisection::find_threshold() {
  observer_.farm.note(fmt::format("measuring {} boots of each end", timing_runs));
  const auto times_of = [&](size_t end) {
    auto times = values_of(take_step(end, {.runs = timing_runs}).value());
    if (times.empty())
      skip(end, "it never became ready, or gave no value to go by; see bootfarm report " +
                    folder_.step(findings_.steps).path.string());
    std::ranges::sort(times);
    return times;
  };
  const auto before = times_of(0);
  const auto after = times_of(options_.revisions.size() - 1);
  findings_.hunts_fall = !options_.measure.empty() && quantile(after, 0.5) < quantile(before, 0.5);
  if ((findings_.hunts_fall ? mann_whitney(after, before) : mann_whitney(before, after)).p < 0.001)
    findings_.threshold = (quantile(before, 0.5) + quantile(after, 0.5)) / 2;
}

void Bisection::weigh(size_t revision, const Series& series) {
  BisectFindings::Step step{findings_.steps, folder_.step(findings_.steps).path, revision};
  if (findings_.threshold)
    for (const double value : values_of(series))
      ++((findings_.hunts_fall ? value < *findings_.threshold : value > *findings_.threshold)
             ? step.trials.failed
             : step.trials.passed);
  for (const Row& row : series.rows()) {
    const Group* group =
        row.verdict == Verdict::fail ? &series.failures().all().at(row.group) : nullptr;
    if (!row.counted || options_.slowdown)
      continue;
    if (group == nullptr) {
      ++step.trials.passed;
    } else if ((group->kind == options_.signature ||
                group->signature.find(options_.signature) != std::string::npos)) {
      ++step.trials.failed;
      auto& seen = findings_.signatures[fmt::format("{}: {}", group->kind, group->signature)];
      if (seen.count++ == 0)
        seen = {1, step.folder, row.run};
    }
  }
  search_.observe(revision, step.trials);
  const uint64_t doubts = series.evidence().doubts();
  doubts_ += doubts;
  at_worst_.emplace_back(revision, Trials{step.trials.passed, step.trials.failed + doubts});
  findings_.result = search_.result();
  findings_.weighed.push_back(step);
  observer_.on_step(findings_);

  uint64_t& mute = mute_runs_[revision];
  mute = step.trials.total() > 0 ? 0 : mute + series.evidence().counted.finished();
  if (mute >= most_mute_runs)
    skip(revision, "it always fails for another reason; see bootfarm report " + step.folder);
}

void Bisection::search() {
  check_ends();
  if (options_.slowdown && !findings_.threshold)
    find_threshold();
  if (options_.slowdown && !findings_.threshold)
    findings_.result.kind = BisectResult::Kind::bad_never_fails;
  const uint64_t most_runs = options_.most_runs.value_or(limits::runs);
  while (findings_.result.kind == BisectResult::Kind::unfinished && findings_.boots < most_runs) {
    const double build_s =
        to_seconds(building_) / static_cast<double>(std::max<size_t>(timed_builds_, 1));
    const double boots_a_second =
        static_cast<double>(findings_.boots) / std::max(to_seconds(findings_.elapsed), 1e-3);
    BisectStep step = search_.next({build_s * boots_a_second, 1 + static_cast<double>(jobs_)});
    if (const CampaignFolder kept = folder_.step(findings_.steps + 1); kept.exists())
      step.commit = std::stoull(kept.manifest().labels.at("revision"));
    const uint64_t runs = std::min(
        {step.runs, most_runs - findings_.boots, options_.slowdown ? timing_runs : limits::runs});
    if (const auto series =
            prepare(step.commit)
                ? take_step(step.commit, {.runs = runs, .until_decided = !options_.slowdown})
                : std::nullopt)
      weigh(step.commit, *series);
    findings_.result = search_.result();
  }
  weigh_doubts();
}

/// A culprit stands only if it is the same with every launch that has no verdict as a failure.
void Bisection::weigh_doubts() {
  if (doubts_ == 0 || findings_.result.kind != BisectResult::Kind::found)
    return;
  BisectSearch worst(history_of(options_), options_.confidence, options_.rarest);
  for (const auto& [revision, trials] : at_worst_)
    worst.observe(revision, trials);
  if (worst.result().suspects == findings_.result.suspects)
    return;
  findings_.gaps = {fmt::format(
      "{} ended in errors that the guest may have caused, and with them {} is "
      "not the likeliest; see the reports of the steps",
      count_of(doubts_, "run"), options_.short_name(findings_.result.suspects.front()))};
  findings_.result.kind = BisectResult::Kind::unfinished;
}

BisectFindings Bisection::run() {
  catch_stop_signals();
  try {
    search();
  } catch (const Interrupted&) {
    // What the finished steps have found is still told.
  } catch (const OutOfTime&) {
    observer_.farm.note("the time limit is reached; the finished steps are kept");
  }
  return findings_;
}

/// The same command again takes its hunt up again, as after a CI job's retry.
void require_same_hunt(const BisectFolder& folder, BisectOptions asked) {
  asked.source =
      withhold_secrets(std::move(asked.source), withheld_stages(folder.options().source));
  const auto essence = [](const BisectOptions& options) {
    return std::tie(options.source.text, options.source.bases, options.stage, options.measure,
                    options.source.overrides, options.build, options.signature, options.slowdown,
                    options.slower_than, options.confidence, options.rarest);
  };
  if (essence(folder.options()) != essence(asked) ||
      !std::ranges::equal(folder.options().revisions, asked.revisions, {}, &Revision::name,
                          &Revision::name))
    throw InputError(
        folder.path().string() +
        " holds another hunt; choose another -o, or continue that one with `bootfarm resume`");
}

} // namespace

BisectFindings start_bisect(const BisectOptions& options, const std::optional<std::string>& folder,
                            std::optional<size_t> jobs, const BisectObserver& observer) {
  const fs::path path = output_folder(folder, "bisect");
  const bool exists = BisectFolder::exists(path);
  if (!exists && fs::exists(path) && !(fs::is_directory(path) && fs::is_empty(path)))
    throw InputError(path.string() + " is not an empty folder; give -o a new one");
  BisectFolder opened(path, exists ? std::nullopt : std::optional(options));
  require_same_hunt(opened, options);
  opened.set_most_runs(options.most_runs);
  observer.farm.note(fmt::format("hunting among {} {}, in {}", options.revisions.size() - 1,
                                 options.build.empty() ? "images" : "commits", path.string()));
  return Bisection(std::move(opened), options.source, jobs, observer).run();
}

BisectFindings resume_bisect(const std::string& folder, const Words& overrides,
                             std::optional<size_t> jobs, const BisectObserver& observer) {
  BisectFolder opened(folder, std::nullopt);
  ProfileSource source = read_again(opened.source(), false, overrides);
  return Bisection(std::move(opened), std::move(source), jobs, observer).run();
}

} // namespace bootfarm
