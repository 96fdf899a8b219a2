#include "workflows/check/log_checker.hpp"

#include <fmt/core.h>

#include "host/campaign/console_codec.hpp"
#include "host/saved_logs.hpp"
#include "host/system.hpp"
#include "models/run/masking.hpp"
#include "parsers/console/boot_splitter.hpp"
#include "parsers/profile/profile_reader.hpp"
#include "workflows/campaign/open_campaign.hpp"

namespace bootfarm {
namespace {

Profile judging_profile(const ProfileSource& source) {
  if (source.path.empty())
    return {.console = {.max_bytes = SIZE_MAX}};
  Profile profile = read_profile(source);
  read_secrets(profile, false);
  profile.drop_measure_commands();
  return profile;
}

} // namespace

LogChecker::LogChecker(CheckOptions options)
    : options_(std::move(options)),
      rules_(judging_profile(options_.source)),
      passed_on_(rules_.profile.gate) {}

void LogChecker::begin(const Manifest& original, const std::string& consoles) {
  if (!has_profile())
    throw InputError(
        "--gate, -o and --format need --profile, whose stages say when a boot is ready");
  FingerprintParts ingredients = parser_parts(rules_.profile);
  ingredients["consoles"] = consoles;
  Manifest& manifest =
      manifest_.emplace(draft_manifest(options_.source, rules_.profile, ingredients));
  manifest.plan = original.plan;
  manifest.seed = original.seed;
  manifest.clock = original.clock;
  manifest.checkpoint = original.checkpoint;
  manifest.longest_run = original.longest_run;
  manifest.faults = original.faults;
  manifest.after_the_fact = true;
  if (options_.folder) {
    writer_ = CampaignWriter::claim(*options_.folder);
    writer_->begin(manifest);
  }
}

bool LogChecker::check_files(const std::vector<fs::path>& files, Observer& observer) {
  // With no end to its plan, a folder that is left half written never looks complete.
  if (options_.wants_series || options_.folder)
    begin({.plan = {.duration = limits::longest_duration}, .seed = random_seed()},
          Manifest::saved_logs);
  bool unreadable = false;
  for (const fs::path& file : files) {
    try {
      check_file(file);
    } catch (const InputError& error) {
      // A series with a log missing would say nothing sure.
      if (manifest_)
        throw;
      observer.note(fmt::format("bootfarm: {}", error.what()));
      unreadable = true;
    }
  }
  if (manifest_) {
    const Plan whole{.runs = boots_.size()};
    if (writer_) {
      manifest_ = writer_->manifest();
      manifest_->plan = whole;
      writer_->begin(*manifest_);
    }
    manifest_->plan = whole;
    series_.emplace(std::vector{*manifest_}, Scope::campaign);
    for (; !boots_.empty(); boots_.pop_front())
      series_->add(std::move(boots_.front()));
    series_->close_part();
  }
  return !unreadable;
}

void LogChecker::check_file(const fs::path& file) {
  SecretList secrets(rules_.profile.stages);
  ConsoleRecorder recorder(&secrets);
  LogClock clock(rules_);
  ConsoleHash hash;
  uint64_t boot = 0;
  const auto take_lines = [&](const Judge& judge, std::string_view lines) {
    if (manifest_)
      hash.add_text(lines);
    secrets.add(judge.outcome().secrets);
    for (const StreamItem& item : writer_ ? clock.stamp(lines) : Stream{})
      recorder.add(item);
  };
  const auto take_boot = [&](const Judge& judge, uint64_t lines_before, bool is_last) {
    const Place place{file, boot + 1, boot > 0 || !is_last, lines_before};
    boot += judge.outcome().boot_lines.size() + 1;
    RunRecord record{
        .run = boots_.size() + 1, .outcome = tell(judge, place, secrets), .from_log = true};
    if (!manifest_)
      return;
    // Without times, two boots may well print the same. Such a console is a copy only if it comes
    // as often in another series.
    const uint64_t content = std::exchange(hash, {}).value();
    record.execution =
        record.outcome.time > Duration{} ? content : run_seed(content, ++untimed_[content]);
    record.seed = run_seed(manifest_->seed, record.run);
    boot_names_.push_back(place.is_one_of_several
                              ? fmt::format("{}, from line {}", place.name, lines_before + 1)
                              : place.name);
    recorder.add(std::exchange(clock, LogClock(rules_)).end());
    keep({boots_.emplace_back(std::move(record)),
          std::exchange(recorder, ConsoleRecorder(&secrets)).finish()});
  };
  const auto drop_leftover = [&] {
    recorder = ConsoleRecorder(&secrets);
    clock = LogClock(rules_);
    hash = {};
  };
  BootSplitter splitter(rules_, {take_lines, take_boot, drop_leftover});
  read_saved_log(file, has_profile(), [&](std::string_view bytes) { splitter.feed(bytes); });
  splitter.finish();
}

void LogChecker::check_campaign(const CampaignFolder& folder) {
  const Manifest original = folder.manifest();
  if (has_profile() && original.source.cut != CutMethod::none)
    throw InputError(
        folder.path.string() +
        " holds recoveries from power cuts, which no other profile can judge; leave out --profile");
  if (has_profile()) {
    begin(original,
          original.is_from_logs() ? Manifest::saved_logs : "campaign " + original.fingerprint);
    series_.emplace(std::vector{manifest_.value()}, Scope::campaign);
  }
  const Profile faulted = original.faults.empty() ? Profile{} : read_profile(original.source);
  const JournalScan scan =
      read_journal(folder.journal_file(), original, [&](const JournalEntry& entry) {
        const auto* record = std::get_if<RunRecord>(&entry);
        if (record != nullptr && record->outcome.verdict != Verdict::error)
          judge_again(folder, faulted, *record);
        else if (record != nullptr)
          keep({RunRecord{record->run,
                          record->seed,
                          record->launched,
                          record->ended,
                          {.signature = record->outcome.signature,
                           .time = record->outcome.time,
                           .error_cause = record->outcome.error_cause},
                          record->host,
                          {},
                          {},
                          0,
                          record->lasted,
                          false,
                          record->board}});
        else if (!std::holds_alternative<Damage>(entry))
          keep({entry});
      });
  if (!scan.damage.empty())
    throw InputError(scan.damage.front());
  if (!series_ && passed_on_.finished() == 0)
    throw InputError(folder.path.string() + " has no finished run, so there is nothing to judge");
  if (series_)
    series_->close_part();
}

void LogChecker::judge_again(const CampaignFolder& folder, const Profile& original,
                             RunRecord record) {
  if (record.console.size == 0)
    throw InputError(
        fmt::format("{} cannot be judged again: --disk-budget left out the console of run {}",
                    folder.path.string(), record.run));
  // The log keeps a marker that a fault took from the parser, so it is taken again.
  const auto stages = rules_.profile.stage_names();
  std::vector<size_t> withheld;
  for (const size_t stage : RunSpec::draw(original.faults, record.seed).terms().withheld)
    if (const auto same = std::ranges::find(stages, original.stages[stage].name);
        same != stages.end())
      withheld.push_back(same - stages.begin());

  Judge judge(rules_, true, {std::move(withheld)});
  SecretList secrets(rules_.profile.stages);
  ConsoleRecorder recorder(&secrets);
  read_console(folder.console_file(), record.console, [&](Stream stream) {
    for (size_t i = 0; writer_ && i < stream.size(); ++i)
      recorder.add(stream[i]);
    secrets.add(unmask_secrets(stream, rules_.profile.stages));
    judge.add(stream);
  });
  record.outcome =
      tell(judge, {fmt::format("{} run {}", folder.path.string(), record.run)}, secrets);
  keep({std::move(record), recorder.finish()});
}

Outcome LogChecker::tell(const Judge& judge, const Place& place, SecretList& secrets) {
  JudgedLog log{place.name,
                judge.outcome(),
                manifest_ ? std::vector<Finding>{} : judge.findings(),
                judge.findings_left_out(),
                rules_.profile.property_names(),
                place.boot,
                place.is_one_of_several,
                rules_.profile.measures};
  secrets.mask(log.outcome);
  if (manifest_)
    return log.outcome;
  // A run of several boots is named by the one that its verdict fell in.
  if (log.outcome.verdict == Verdict::fail)
    log.boot += log.outcome.boot - 1;
  log.outcome.line += log.outcome.line > 0 ? place.lines_before : 0;
  for (Finding& finding : log.findings) {
    finding.line += place.lines_before;
    secrets.mask(finding);
  }
  options_.on_boot(log);
  passed_on_.add(rules_.profile.gate, {.outcome = log.outcome});
  return log.outcome;
}

void LogChecker::keep(PendingEntry pending) {
  if (auto* record = std::get_if<RunRecord>(&pending.entry))
    record->console = {};
  if (series_)
    series_->add(pending.entry);
  if (std::vector<PendingEntry> entries{std::move(pending)}; writer_)
    writer_->append(entries);
}

Decision LogChecker::decide_boots(Observer& observer) const {
  if (passed_on_.trials.passed < passed_on_.finished())
    return Decision::reject;
  const Gaps gaps = idle_properties(rules_.profile.gate, passed_on_.exercised);
  for (const std::string& gap : gaps)
    observer.note(gap);
  return earned(Decision::accept, gaps);
}

} // namespace bootfarm
