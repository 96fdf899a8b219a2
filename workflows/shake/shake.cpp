#include "workflows/shake/shake.hpp"

#include "host/campaign/console_codec.hpp"
#include "host/signals.hpp"
#include "parsers/advice/markers.hpp"
#include "parsers/profile/withholding.hpp"
#include "parsers/signature.hpp"
#include "workflows/campaign/experiments.hpp"
#include "workflows/campaign/open_campaign.hpp"
#include "workflows/shake/shaken_boots.hpp"

#include <fmt/format.h>

namespace bootfarm {
namespace {

constexpr uint64_t default_shaken_runs = 100;
// Enough to keep a large host busy, and the same on every host, so that a search resumes anywhere.
constexpr uint64_t shaken_batch = 16;
constexpr uint64_t tries_to_repeat = 10;
constexpr auto on_guest_clock = "target.clock=guest";

Words faults_of(const Shifts& shifts) {
  Words faults;
  std::ranges::transform(shifts, std::back_inserter(faults), &Shift::fault);
  return faults;
}

/// Why a source cannot be prepared; empty if it can.
std::string obstacle_to(ProfileSource source, const Words& faults) try {
  Observer silent;
  source.faults = faults;
  return prepare_profile(source, silent)->profile().target.clock == RunClock::guest_polled
             ? "this QEMU has no exact guest clock"
             : "";
} catch (const InputError& error) {
  return error.what();
}

/// What a search was asked for, without what it has found so far.
ShakeResult asked_in(const ShakeFolder& folder) {
  const ShakeResult stored = folder.result();
  return {stored.most_runs, stored.seed};
}

class Shake {
public:
  Shake(const ShakeFolder& folder, ProfileSource source, std::optional<size_t> jobs,
        Observer& observer)
      : folder_(folder), source_(std::move(source)), jobs_(jobs), observer_(&observer) {}

  Ending run() try {
    if (auto shaker = learn())
      search(*shaker);
    for (size_t i = 0; i < std::min(result_.findings.size(), limits::shrunk_failures); ++i)
      shrink_finding(result_.findings[i]);
    std::ranges::copy(boots_.gaps(), std::back_inserter(result_.gaps));
    result_.is_complete = true;
    save();
    return {};
  } catch (const Interrupted&) {
    // A resumed search that is stopped early has not caught up with what is stored.
    if (boots_.steps() > folder_.result().boots)
      save();
    return {is_stop_requested() ? StopReason::interrupted : StopReason::time_limit};
  }

private:
  void save() {
    result_.boots = boots_.steps();
    folder_.save(result_);
  }

  /// Boots with every start of a program listed. A rare failure of that boot is a finding too.
  std::optional<Shaker> learn() {
    constexpr int tries = 3;
    const std::string obstacle = obstacle_to(source_, {"program-list"});
    if (!obstacle.empty())
      result_.gaps.push_back("no program could be held: " + obstacle);
    std::vector<Shift::Kind> others;
    for (const Shift& shift : {Shift{.kind = Shift::Kind::disk_delay, .delay = 1ms},
                               Shift{.kind = Shift::Kind::cpu_speed, .factor = 2}})
      // On the host's clock, a hang would take hours to reach a deadline that is stretched so.
      if (obstacle_to(source_, {"cpu-speed:factor=2", shift.fault()}).empty())
        others.push_back(shift.kind);
    for (int tried = 0; tried < tries; ++tried) {
      const auto boot =
          boots_.boot(source_, {obstacle.empty() ? Words{"program-list"} : Words{}}).front();
      const auto& [step, record] = boot;
      note_failure(0, boot, {});
      if (record.outcome.verdict != Verdict::pass)
        continue;
      const Stream console = console_stream(folder_.step(step).console_file(), record.console);
      for (const std::string& line : plain_lines(console))
        usual_lines_.insert(normalise(line));
      const auto starts = program_starts(plain_lines(console, UINT64_MAX, record.outcome.time));
      if (starts.empty() && obstacle.empty())
        result_.gaps.emplace_back(
            "no program's start was seen; that takes a last stage after init, and a kernel with "
            "ptrace, /proc and devtmpfs");
      result_.programs = starts.size();
      Shaker shaker(starts, others, record.outcome.time, result_.seed);
      return shaker.places() > 0 ? std::optional(std::move(shaker)) : std::nullopt;
    }
    result_.findings.clear();
    result_.gaps = {"the image fails with no change of timing; `bootfarm doctor` tells why"};
    return std::nullopt;
  }

  Words command_for(const Shifts& cause) const {
    static const Pattern typed(R"((?s)^([^=]*(?:\.send|^stage)\s*)=.*)");
    const ProfileSource stored = folder_.step(1).manifest().source;
    Words words{"bootfarm", "run", stored.path, "-n", "1"};
    // No report prints what is typed.
    for (const std::string& assignment : stored.overrides)
      words.insert(words.end(), {"--set", typed.replace(assignment, R"(\1=...)")});
    for (const std::string& fault : faults_of(cause))
      words.insert(words.end(), {"--fault", fault});
    return words;
  }

  /// Our own timeouts are hangs, since each delay has moved those deadlines.
  bool is_guests_timeout(const ShakenBoots::Boot& boot) const {
    static const Pattern gave_up(
        R"((?i)timed out|timeout (?:waiting|while|after|expired|exceeded)|[:(] ?timeout\)?\.?$|'timeout')"
        R"(|soft lockup|rcu.*stall|blocked for more than|missed its deadline of)");
    constexpr size_t nearby = 3;
    const Outcome& outcome = boot.record.outcome;
    Words lines =
        plain_lines(console_stream(folder_.step(boot.step).console_file(), boot.record.console),
                    outcome.line > 0 ? outcome.line + 1 : UINT64_MAX, outcome.time);
    lines.erase(lines.begin(),
                lines.end() - static_cast<ptrdiff_t>(std::min(lines.size(), nearby)));
    if (outcome.failure_class == FailureClass::property_violation)
      lines = {outcome.signature};
    return std::ranges::any_of(lines, [&](const std::string& line) {
      return gave_up.matches(line) && !usual_lines_.contains(normalise(line));
    });
  }

  /// How a boot failed, without its runs and its cause.
  std::optional<ShakeFinding> failure_of(const ShakenBoots::Boot& boot) const {
    const Outcome& outcome = boot.record.outcome;
    if (outcome.verdict != Verdict::fail || outcome.ended_by_known)
      return std::nullopt;
    return ShakeFinding{.failure_class = outcome.failure_class,
                        .signature = outcome.signature,
                        .excerpt = outcome.excerpt,
                        .step = boot.step,
                        .is_margin = !usual_lines_.empty() && is_guests_timeout(boot)};
  }

  static bool is_alike(const std::optional<ShakeFinding>& one, const ShakeFinding& other) {
    return one && one->failure_class == other.failure_class && one->signature == other.signature &&
           one->is_margin == other.is_margin;
  }

  void note_failure(uint64_t run, const ShakenBoots::Boot& boot, const Shifts& shifts) {
    auto failure = failure_of(boot);
    if (!failure)
      return;
    for (ShakeFinding& known : result_.findings)
      if (is_alike(failure, known))
        return known.runs.push_back(run);
    failure->runs = {run};
    failure->cause = shifts;
    failure->reproduce = command_for(shifts);
    result_.findings.push_back(std::move(*failure));
  }

  void search(Shaker& shaker) {
    observer_->note(fmt::format("shaking {} starts of programs in {}, into {}", result_.programs,
                                count_of(result_.most_runs, "boot"), folder_.path.string()));
    while (result_.runs < result_.most_runs) {
      std::vector<Shifts> batch;
      std::vector<Words> faults;
      while (batch.size() < std::min(shaken_batch, result_.most_runs - result_.runs))
        faults.push_back(faults_of(batch.emplace_back(shaker.next())));
      for (size_t i = 0; const ShakenBoots::Boot& boot : boots_.boot(source_, faults)) {
        Shifts fired;
        for (const FaultResult& fault : boot.record.faults)
          if (fault.fired)
            fired.push_back(batch[i].at(fault.fault));
        ++i;
        ++result_.runs;
        result_.shifted += fired.empty() ? 0 : 1;
        note_failure(result_.runs, boot, fired);
      }
      save();
    }
  }

  std::vector<bool> fail_alike(ShakeFinding& finding, const std::vector<Shifts>& some) {
    std::vector<Words> faults;
    std::ranges::transform(some, std::back_inserter(faults), faults_of);
    std::vector<bool> results;
    for (const ShakenBoots::Boot& boot : boots_.boot(source_, faults))
      if (results.push_back(is_alike(failure_of(boot), finding)); results.back())
        finding.step = boot.step;
    return results;
  }

  void shrink_finding(ShakeFinding& finding) {
    observer_->note(
        fmt::format("shrinking {}: {}", name_of(finding.failure_class), finding.signature));
    if (!finding.cause.empty())
      finding.cause = shrink_shifts(finding.cause, [&](const std::vector<Shifts>& some) {
        return fail_alike(finding, some);
      });
    // A test has to fail every time.
    Shifts longer = finding.cause;
    for (int round = 0;
         round < 3 && (round == 0 || (finding.repeated < finding.tries && !longer.empty()));
         ++round) {
      for (Shift& shift : longer)
        shift.delay = std::chrono::ceil<std::chrono::milliseconds>(
            shift.delay * (round == 0 ? past_the_edge : 2));
      const auto results = fail_alike(finding, std::vector(tries_to_repeat, longer));
      const auto repeated = static_cast<uint64_t>(std::count(results.begin(), results.end(), true));
      if (round == 0 || repeated > finding.repeated) {
        finding.tries = tries_to_repeat;
        finding.repeated = repeated;
        finding.reproduce = command_for(longer);
      }
    }
    finding.is_margin = finding.is_margin && !finding.cause.empty();
    save();
  }

  ShakeFolder folder_;
  ProfileSource source_;
  std::optional<size_t> jobs_;
  Observer* observer_;
  ShakeResult result_ = asked_in(folder_);
  /// Those of the plain boot, without their numbers.
  std::set<std::string> usual_lines_;
  ShakenBoots boots_{folder_, result_.seed, jobs_, *observer_};
};

} // namespace

ShakeEnding shake(ProfileSource source, const CampaignOptions& options, Observer& observer) {
  source.only_given_faults = true;
  const Profile profile = prepare_profile(source, observer)->profile();
  if (!profile.target.can.change)
    throw InputError(
        fmt::format("{}: shake changes a machine's timing, which takes QEMU", profile.origin("")));
  if (profile.checkpoint)
    source.overrides.emplace_back("target.checkpoint=");
  // There a delay costs nothing, and each failure repeats.
  if (ProfileSource exact = source; profile.target.clock == RunClock::host) {
    exact.overrides.emplace_back(on_guest_clock);
    if (const std::string why = obstacle_to(exact, {}); why.empty())
      source = exact;
    else
      observer.note("on the host's clock, each delay costs its time: " + why);
  }
  const ShakeFolder folder{output_folder(options.folder, profile.name + "-shake")};
  if (folder.step(1).exists())
    refuse_to_overwrite({folder.path});
  fs::create_directories(folder.path);
  folder.save({options.plan.runs.value_or(default_shaken_runs), options.seed});
  return {Shake(folder, std::move(source), options.jobs, observer).run(), folder};
}

ShakeEnding resume_shaking(const ShakeFolder& folder, const Words& overrides,
                           std::optional<size_t> jobs, Observer& observer) {
  if (folder.result().is_complete)
    return {{}, folder};
  const CampaignFolder first = folder.step(1);
  ProfileSource source =
      prepare_again(first, first.manifest(), "resumed", overrides, observer)->source;
  return {Shake(folder, std::move(source), jobs, observer).run(), folder};
}

} // namespace bootfarm
