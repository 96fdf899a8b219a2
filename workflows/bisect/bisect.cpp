#include "workflows/bisect/bisect.hpp"

#include <fmt/core.h>
#include "cli/terminal.hpp"
#include "workflows/campaign/trial_boots.hpp"
#include "host/campaign/merging.hpp"
#include "models/errors.hpp"
#include "models/limits.hpp"
#include "models/statistics/distribution.hpp"
#include "models/statistics/random.hpp"
#include "models/statistics/two_samples.hpp"
#include "models/text.hpp"
#include "parsers/profile/withholding.hpp"

namespace bootfarm {
namespace {

// Of each end, to find what is slow. No gate can end a step at a slow boot, so none is longer.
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

} // namespace

Hunter::Hunter(BisectFolder folder, ProfileSource source, Conductor& conductor,
               const FarmArguments& arguments)
    : folder_(std::move(folder)),
      options_(folder_.options()),
      source_(std::move(source)),
      conductor_(&conductor),
      jobs_(arguments.jobs.value_or(std::to_string(options_.jobs))),
      json_(format_flag(arguments.format, arguments.json) == Format::json),
      hunt_(history_of(options_), options_.confidence, options_.rarest),
      view_{options_, folder_.path(), {}, options_.slower_than} {}

bool Hunter::prepare(size_t revision) {
  if (subjects_.contains(revision))
    return true;
  const Revision& wanted = options_.revisions.at(revision);
  if (!folder_.was_built(wanted))
    say(fmt::format("building {} {}", short_name(options_, revision), wanted.title));
  const auto build =
      folder_.build(wanted, [&] { return is_stop_requested() || conductor_->is_out_of_time(); });
  if (!build && is_stop_requested())
    throw Interrupted();
  if (!build)
    throw OutOfTime();
  building_ += build->took;
  timed_builds_ += build->took > 0s ? 1 : 0;
  view_.builds += options_.build.empty() ? 0 : 1;

  ProfileSource source = source_;
  source.output = build->output;
  source.commit = options_.build.empty() ? "" : wanted.name;
  try {
    if (build->output.empty())
      throw InputError(fmt::format("it does not build; see {}", build->log.string()));
    if (fs::is_directory(build->output) && fs::is_empty(build->output))
      throw InputError("the build left nothing in $BOOTFARM_OUTPUT; copy the image there");
    subjects_[revision] = prepare_subject(source);
    return true;
  } catch (const InputError& error) {
    // The hunt cannot go on without an end, so the next try builds it again.
    if (is_end(revision))
      folder_.forget_build(wanted);
    skip(revision, error.what());
    return false;
  }
}

bool Hunter::is_end(size_t revision) const {
  return revision == 0 || revision + 1 == options_.revisions.size();
}

void Hunter::skip(size_t revision, std::string_view why) {
  if (is_end(revision))
    throw InputError(fmt::format("the {} revision, {}: {}", revision == 0 ? "good" : "bad",
                                 short_name(options_, revision), why));
  say(fmt::format("skipping {}: {}", short_name(options_, revision), why));
  hunt_.skip(revision);
  view_.skipped.push_back(revision);
}

void Hunter::check_ends() {
  const size_t bad = options_.revisions.size() - 1;
  prepare(0);
  prepare(bad);
  hunt_.note_built(0);
  const Subject& before = subjects_.at(0);
  const Subject& after = subjects_.at(bad);
  const bool same_output =
      sha256_of_tree(before.source.output) == sha256_of_tree(after.source.output);
  // A command may find the output by its environment alone.
  if (before.experiment->profile().target.is_command()
          ? same_output
          : before.experiment->ingredients == after.experiment->ingredients)
    throw InputError(fmt::format(
        "the good and the bad revision give the same image, so nothing between them can be to "
        "blame; {}",
        same_output
            ? "check the two ends, and the build command"
            : R"(point the profile at the build, as in kernel = "$BOOTFARM_OUTPUT/Image")"));
}

/// What fails before the checkpoint may be the very failure that is hunted. Times from a cold boot
/// compare with no others, so a hunt for a slowdown skips the commit instead.
bool Hunter::boot_cold(size_t revision, std::string_view why) {
  if (options_.slowdown) {
    skip(revision, why);
    return false;
  }
  say(fmt::format("{} is booted cold, since {}", short_name(options_, revision), why));
  ProfileSource source = subjects_.at(revision).source;
  source.overrides.emplace_back("target.checkpoint=");
  subjects_[revision] = prepare_subject(source);
  return true;
}

OpenCampaign Hunter::open_step(const CampaignFolder& step, size_t revision, Plan plan,
                               size_t jobs) {
  const Subject& subject = subjects_.at(revision);
  if (step.exists()) {
    // Whether it booted cold is the step's own matter.
    const Manifest kept = step.manifest();
    if (std::ranges::any_of(changed_parts(kept, *subject.experiment), [&](const auto& part) {
          return kept.checkpoint == subject.experiment->profile().checkpoint_name() ||
                 (part != "checkpoint" && part != "qemu arguments");
        }))
      throw InputError(fmt::format(
          "{} has changed since {} booted it; restore it, or start a new hunt with another -o",
          short_name(options_, revision), step.path.string()));
    return reopen_campaign(step, [&](const Manifest& /*manifest*/) { return subject; });
  }
  Manifest manifest = draft_manifest(subject, plan, run_seed(options_.seed, view_.steps + 1), jobs);
  manifest.gate = {.max_failures = 0, .known = manifest.gate.known};
  manifest.labels = {{"commit", options_.revisions[revision].name},
                     {"revision", std::to_string(revision)}};
  return begin_campaign(subject, CampaignWriter::claim(step.path), std::move(manifest));
}

std::optional<Series> Hunter::take_step(size_t revision, Plan plan) {
  const CampaignFolder step = folder_.step(view_.steps + 1);
  const size_t jobs = admit_jobs(jobs_, {subjects_.at(revision)});
  jobs_ = std::to_string(jobs);
  if (step.exists() && step.manifest().checkpoint.empty() &&
      subjects_.at(revision).experiment->profile().checkpoint)
    boot_cold(revision, "it failed before the checkpoint");
  std::vector<OpenCampaign> campaigns;
  try {
    campaigns.push_back(open_step(step, revision, plan, jobs));
  } catch (const GuestFailure& failure) {
    if (!boot_cold(revision, failure.what()))
      return std::nullopt;
    campaigns.push_back(open_step(step, revision, plan, jobs));
  }
  const Ending ending =
      campaigns.front().experiment ? conductor_->conduct(campaigns, jobs) : Ending{};
  folder_.withhold(withheld_stages(campaigns.front().writer.manifest().source));
  if (ending.reason == StopReason::time_limit)
    throw OutOfTime();
  throw_unless_finished(ending);
  Series series = load_series({step});
  ++view_.steps;
  view_.boots += series.everything().finished();
  booting_ += series.costs().elapsed;
  return series;
}

void Hunter::find_threshold() {
  say(fmt::format("timing {} boots of each end", timing_runs));
  const auto times_of = [&](size_t end) {
    auto times = take_step(end, {.runs = timing_runs}).value().times_s();
    if (times.empty())
      skip(end, "it never became ready, so it has no time; see bootfarm report " +
                    folder_.step(view_.steps).path.string());
    std::ranges::sort(times);
    return times;
  };
  const auto before = times_of(0);
  const auto after = times_of(options_.revisions.size() - 1);
  if (mann_whitney(before, after).p < 0.001)
    view_.threshold = from_seconds((quantile(before, 0.5) + quantile(after, 0.5)) / 2);
}

void Hunter::weigh(size_t revision, const Series& series) {
  StepView step{view_.steps, folder_.step(view_.steps).path, revision};
  for (const Row& row : series.rows()) {
    const Group* group =
        row.verdict == Verdict::fail ? &series.failures().all().at(row.group) : nullptr;
    if (row.counted && group == nullptr) {
      ++(view_.threshold && row.time > *view_.threshold ? step.trials.failed : step.trials.passed);
    } else if (row.counted && !options_.slowdown &&
               (group->kind == options_.signature ||
                group->signature.find(options_.signature) != std::string::npos)) {
      ++step.trials.failed;
      auto& [count, command] =
          view_.signatures[fmt::format("{}: {}", group->kind, group->signature)];
      command = count++ == 0 ? log_command_for(step.folder, row.run) : command;
    }
  }
  hunt_.observe(revision, step.trials);
  const uint64_t doubts = series.evidence().doubts();
  doubts_ += doubts;
  at_worst_.emplace_back(revision, Trials{step.trials.passed, step.trials.failed + doubts});
  view_.result = hunt_.result();
  if (json_)
    print(json_report(view_, step));
  else
    say(text_report(view_, step));

  uint64_t& mute = mute_runs_[revision];
  mute = step.trials.total() > 0 ? 0 : mute + series.evidence().counted.finished();
  if (mute >= most_mute_runs)
    skip(revision, "it always fails for another reason; see bootfarm report " + step.folder);
}

void Hunter::search() {
  check_ends();
  if (options_.slowdown && !view_.threshold)
    find_threshold();
  if (options_.slowdown && !view_.threshold)
    view_.result.kind = BisectResult::Kind::bad_never_fails;
  const uint64_t most_runs = options_.most_runs.value_or(limits::runs);
  while (view_.result.kind == BisectResult::Kind::unfinished && view_.boots < most_runs) {
    const double build_s =
        to_seconds(building_) / static_cast<double>(std::max<size_t>(timed_builds_, 1));
    const double boots_a_second =
        static_cast<double>(view_.boots) / std::max(to_seconds(booting_), 1e-3);
    BisectStep step = hunt_.next({build_s * boots_a_second, 1 + std::stod(jobs_.value())});
    if (const CampaignFolder kept = folder_.step(view_.steps + 1); kept.exists())
      step.commit = std::stoull(kept.manifest().labels.at("revision"));
    const uint64_t runs = std::min(
        {step.runs, most_runs - view_.boots, options_.slowdown ? timing_runs : limits::runs});
    if (const auto series =
            prepare(step.commit)
                ? take_step(step.commit, {.runs = runs, .until_decided = !options_.slowdown})
                : std::nullopt)
      weigh(step.commit, *series);
    view_.result = hunt_.result();
  }
  weigh_doubts();
}

/// A culprit stands only if it is the same with every launch that has no verdict as a sighting.
void Hunter::weigh_doubts() {
  if (doubts_ == 0 || view_.result.kind != BisectResult::Kind::found)
    return;
  BisectSearch worst(history_of(options_), options_.confidence, options_.rarest);
  for (const auto& [revision, trials] : at_worst_)
    worst.observe(revision, trials);
  if (worst.result().suspects == view_.result.suspects)
    return;
  view_.gaps = {
      fmt::format("{} ended in errors that the guest may have caused, and with them {} is "
                  "not the likeliest; see the reports of the steps",
                  count_of(doubts_, "run"), short_name(options_, view_.result.suspects.front()))};
  view_.result.kind = BisectResult::Kind::unfinished;
}

Exit Hunter::hunt() {
  catch_stop_signals();
  std::optional<Exit> exit;
  try {
    search();
  } catch (const Interrupted&) {
    exit = Exit::interrupted;
  } catch (const OutOfTime&) {
    say("the time limit is reached; the finished steps are kept");
  }
  print(json_ ? json_report(view_) : text_report(view_));
  const bool found = view_.result.kind == BisectResult::Kind::found;
  return conductor_->finish(
      {}, exit.value_or(
              exit_for(earned(found ? Decision::accept : Decision::inconclusive, view_.gaps))));
}

} // namespace bootfarm
