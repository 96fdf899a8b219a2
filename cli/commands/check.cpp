#include <unistd.h>

#include <fmt/core.h>

#include "cli/campaigns.hpp"
#include "cli/flags.hpp"
#include "cli/reporting.hpp"
#include "cli/terminal.hpp"
#include "host/campaign/console_codec.hpp"
#include "host/saved_logs.hpp"
#include "host/shipped.hpp"
#include "models/errors.hpp"
#include "parsers/console/judge.hpp"
#include "parsers/profile/profile_reader.hpp"
#include "reports/campaign/report.hpp"
#include "reports/log_report.hpp"

namespace bootfarm {
namespace {

/// Judges consoles one by one. Each is either printed, or gathered into a series for the gate.
class LogChecker {
public:
  using Source = std::function<void(const std::function<void(const Stream&)>&)>;

  explicit LogChecker(const CheckArguments& arguments)
      : arguments_(&arguments),
        source_(arguments.profile ? load_profile_source(*arguments.profile, arguments.overrides)
                                  : ProfileSource{}),
        rules_(arguments.profile ? read_profile(source_) : without_profile()) {}

  Exit check_files(const std::vector<fs::path>& files) {
    if (arguments_->gate || arguments_->folder || format_ > Format::json)
      begin({.plan = {.runs = files.size()}, .seed = seed_flag({})}, "saved logs");
    bool unreadable = false;
    for (uint64_t run = 1; run <= files.size(); ++run) {
      const fs::path& file = files[run - 1];
      try {
        judge(file, {.run = run}, false, [&](const auto& take) {
          read_saved_log(file, arguments_->profile.has_value(), take);
        });
      } catch (const InputError& error) {
        // A series with a log missing would say nothing sure.
        if (series_)
          throw;
        say(fmt::format("bootfarm: {}", error.what()));
        unreadable = true;
      }
    }
    const Exit verdict = finish([&](uint64_t run) { return files.at(run - 1).string(); });
    return unreadable ? Exit::bad_input : verdict;
  }

  Exit check_campaign(const CampaignFolder& folder) {
    const Manifest original = folder.manifest();
    if (arguments_->profile)
      begin(original, "campaign " + original.fingerprint);
    const JournalScan scan =
        read_journal(folder.journal_file(), original, [&](const JournalEntry& entry) {
          if (const auto* record = std::get_if<RunRecord>(&entry))
            judge_again(folder, *record);
          else
            keep_stop(std::get<StopRecord>(entry));
        });
    if (!scan.damage.empty())
      throw InputError(scan.damage.front());
    return finish([&](uint64_t run) { return log_command_for(folder.path, run); });
  }

  Exit print_patterns() const {
    for (const auto& source : rules_.sources())
      print(source + "\n");
    return Exit::success;
  }

private:
  static Profile without_profile() { return {.console = {.max_bytes = SIZE_MAX}}; }

  void begin(const Manifest& original, const std::string& consoles) {
    if (!arguments_->profile)
      throw InputError(
          "--gate, -o and --format need --profile, whose stages say when a boot is ready");
    Ingredients ingredients = parser_ingredients(rules_.profile);
    ingredients["consoles"] = consoles;
    Manifest manifest = draft_manifest(source_, rules_.profile, ingredients);
    manifest.plan = original.plan;
    manifest.seed = original.seed;
    manifest.clock = original.clock;
    manifest.checkpoint = original.checkpoint;
    manifest.longest_run = original.longest_run;
    manifest.faults = original.faults;
    manifest.after_the_fact = true;
    if (arguments_->folder) {
      writer_ = CampaignWriter::claim(*arguments_->folder);
      writer_->begin(manifest);
    }
    series_.emplace(std::vector{std::move(manifest)}, Scope::campaign);
  }

  void judge_again(const CampaignFolder& folder, const RunRecord& record) {
    if (record.outcome.verdict == Verdict::error)
      return keep({record, {}});
    if (record.console.size == 0)
      throw InputError(
          fmt::format("{} cannot be judged again: --disk-budget left out the console of run {}",
                      folder.path.string(), record.run));
    judge(fmt::format("{} run {}", folder.path.string(), record.run), record, true,
          [&](const auto& take) { read_console(folder.console_file(), record.console, take); });
  }

  void judge(std::string name, RunRecord record, bool was_live, const Source& source) {
    Judge judge(rules_, was_live);
    ConsoleRecorder recorder;
    source([&](const Stream& stream) {
      judge.add(stream);
      for (size_t i = 0; writer_ && i < stream.size(); ++i)
        recorder.add(stream[i]);
    });
    record.outcome = judge.outcome();
    if (series_)
      return keep({std::move(record), recorder.finish()});
    const JudgedLog log{std::move(name), judge.outcome(), judge.findings(),
                        judge.findings_left_out(), rules_.profile.property_names()};
    const auto stages = rules_.profile.stage_names();
    print(format_ == Format::json ? json_report(log, stages) : text_report(log, stages));
    any_failed_ = any_failed_ || log.outcome.verdict != Verdict::pass;
  }

  void keep(FinishedRun run) {
    run.record.console = {};
    if (series_)
      series_->add(run.record);
    if (std::vector<FinishedRun> runs{std::move(run)}; writer_)
      writer_->append(runs);
  }

  void keep_stop(const StopRecord& stop) {
    if (series_)
      series_->add(stop);
    if (writer_)
      writer_->append(stop);
  }

  Exit finish(std::function<std::string(uint64_t)> console_of) {
    if (!series_)
      return any_failed_ ? Exit::rejected : Exit::success;
    series_->close_part();
    const Summary summary = summarise(*series_);
    const CampaignView view{*series_, summary, arguments_->folder.value_or(""),
                            std::move(console_of)};
    if (format_ != Format::csv)
      return exit_for(print_document({{conclude(view)}}, format_));
    print(csv_header(series_->manifest().stages));
    csv_rows(*series_, series_->manifest().stages, print);
    return exit_for(summary.decision);
  }

  const CheckArguments* arguments_;
  Format format_ = format_flag(arguments_->format, arguments_->json);
  ProfileSource source_;
  ConsoleRules rules_;
  std::optional<Series> series_;
  std::optional<CampaignWriter> writer_;
  bool any_failed_ = false;
};

} // namespace

Exit check_command(const CheckArguments& arguments) {
  if (arguments.patterns)
    return LogChecker(arguments).print_patterns();
  if (arguments.logs.empty() && isatty(STDIN_FILENO) != 0)
    throw InputError("give logs, a folder of them or a campaign's folder, or pipe a log in");
  if (!arguments.profile && !arguments.overrides.empty())
    throw InputError("--set needs --profile");
  const Words paths = arguments.logs.empty() ? Words{"-"} : arguments.logs;
  for (const auto& path : paths) {
    const auto campaigns = campaigns_in(path);
    if (campaigns.size() == 1 && paths.size() == 1)
      return LogChecker(arguments).check_campaign(campaigns.front());
    if (campaigns.size() > 1 && campaigns.front().manifest().plan.shard.count > 1)
      throw InputError(
          fmt::format("check each shard by itself with -o, as in `-o again/0 {}`, and merge those "
                      "with `bootfarm report again`",
                      campaigns.front().path.string()));
    if (!campaigns.empty())
      throw InputError(fmt::format("a campaign is checked by itself; give only {}",
                                   campaigns.front().path.string()));
  }
  return LogChecker(arguments).check_files(list_logs({paths.begin(), paths.end()}));
}

} // namespace bootfarm
