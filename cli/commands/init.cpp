#include <fcntl.h>

#include <fmt/format.h>

#include "cli/advice.hpp"
#include "cli/flags.hpp"
#include "workflows/init/init_target.hpp"
#include "cli/terminal.hpp"
#include "host/experiment/image_facts.hpp"
#include "models/errors.hpp"
#include "models/text.hpp"
#include "parsers/advice/markers.hpp"
#include "parsers/profile/profile_reader.hpp"
#include "parsers/quantities.hpp"
#include "reports/json.hpp"
#include "parsers/profile/profile_writer.hpp"

namespace bootfarm {
namespace {

// However quick a stage, a busy host can stall a guest for seconds.
constexpr Duration shortest_deadline = 5s;
// With no marker to wait for, this much silence ends the first boot.
constexpr Duration end_of_talk = 30s;

/// A profile that is being learnt from boots.
struct Draft {
  fs::path file;
  Profile profile;
  std::vector<std::string> comments;
  bool guessed = false;

  /// Through its text, so that what is booted is what will be written.
  Subject prepare(std::optional<Duration> longest_silence = {}) const {
    const ProfileSource source{file.string(), write_profile(profile, "", comments)};
    Profile parsed = read_profile(source);
    parsed.console.longest_silence = longest_silence;
    parsed.console.grace = 0s;
    parsed.console.sysrq = false;
    return {source, std::make_shared<const Experiment>(
                        prepare_experiment(std::move(parsed), folder_of(source)))};
  }
};

Exit give_up(const Subject& subject, const Trial& trial, const RunRecord& record) {
  auto advice = inspect_profile(subject.experiment->profile(), image_facts(*subject.experiment));
  for (Advice& found : explain_boot(subject, trial, record))
    advice.push_back(std::move(found));
  say(advice_text(advice) +
      "no profile is written, since the image did not become ready; if it did, name its "
      "ready line with --ready, or a harmless report with --allow");
  return Exit::rejected;
}

/// Boots once, and takes the stages and the checks from what the console showed.
std::optional<Exit> learn_stages(Draft& draft, const FlagValue& ready, Duration timeout) {
  draft.profile.stages = {
      {"ready", {ready.value_or(Pattern::any_of(ready_patterns()).source())}, timeout}};
  draft.comments = {""};
  const Subject subject = draft.prepare(ready ? std::nullopt : std::optional(end_of_talk));
  say(fmt::format("booting the {} image once, to find its markers",
                  name_of(draft.profile.target.arch.value())));
  const Trial trial(subject, {.runs = 1}, 1);
  const RunRecord& record = trial.records().at(0);
  const Outcome& outcome = record.outcome;
  const bool just_ended = outcome.failure_class == FailureClass::timeout ||
                          outcome.failure_class == FailureClass::missing_marker;
  const Stream console = trial.console(record);
  const auto stages = pick_stages(console, ready);
  if (stages.empty() || (outcome.verdict == Verdict::fail && !just_ended))
    return give_up(subject, trial, record);
  draft.profile.stages.clear();
  draft.comments.clear();
  for (const auto& [stage, reason, guessed] : stages) {
    draft.profile.stages.push_back(stage);
    draft.profile.stages.back().deadline = timeout;
    draft.comments.push_back(reason);
    draft.guessed = guessed;
  }
  if (auto passed = pick_checks(console))
    draft.profile.checks = Checks{.require = std::move(*passed)};
  return std::nullopt;
}

/// Boots as a campaign would, side by side, and sets each deadline by the slowest.
std::optional<Exit> learn_deadlines(Draft& draft, uint64_t boots, double margin) {
  const Subject subject = draft.prepare();
  say(fmt::format("booting it {}, to time the stages", count_of(boots, "more time")));
  const Trial trial(subject, {.runs = boots}, admit_jobs({}, {subject}));
  std::vector<Duration> slowest(draft.profile.stages.size());
  for (const RunRecord& record : trial.records()) {
    if (record.outcome.verdict != Verdict::pass)
      return give_up(subject, trial, record);
    const auto& times = record.outcome.stage_times;
    for (size_t i = 0; i < times.size(); ++i)
      slowest[i] = std::max(slowest[i], times[i] - (i > 0 ? times[i - 1] : 0s));
  }
  for (size_t i = 0; i < slowest.size(); ++i) {
    const auto allowed = std::chrono::ceil<std::chrono::seconds>(slowest[i] * margin);
    draft.profile.stages[i].deadline = std::max<Duration>(allowed, shortest_deadline);
    draft.comments[i] += fmt::format(" Slowest seen: {}.", format_duration(slowest[i]));
  }
  return std::nullopt;
}

void refuse_to_overwrite(const fs::path& file) {
  if (fs::exists(fs::symlink_status(file)))
    throw InputError(file.string() +
                     " exists, and init never overwrites a file; choose another with -o");
  if (!fs::is_directory(fs::absolute(file).parent_path()))
    throw InputError(
        fmt::format("there is no folder {}; make it first", file.parent_path().string()));
}

} // namespace

Exit init_command(const InitArguments& arguments) {
  const uint64_t boots = integer_flag("-n", arguments.boots, 1, 1000).value_or(4);
  const Duration timeout = duration_flag("--timeout", arguments.timeout).value_or(5min);
  const double margin = parse_number(arguments.margin.value_or("3")).value_or(0);
  if (margin < 1 || margin > 1000)
    throw InputError("--margin: give a factor from 1 to 1000, such as 3");
  Draft draft{
      arguments.output.value_or(folder_name(arguments.name.value_or("bootfarm")) + ".toml")};
  refuse_to_overwrite(draft.file);
  draft.profile = {.name = arguments.name.value_or(draft.file.stem()),
                   .target = target_for_init(arguments, fs::absolute(draft.file).parent_path()),
                   .console = {.allow = arguments.allow}};
  if (const auto failure = learn_stages(draft, arguments.ready, timeout))
    return *failure;
  if (const auto failure = learn_deadlines(draft, boots, margin))
    return *failure;

  const std::string heading = fmt::format(
      "# Drafted by `bootfarm init`. Each deadline counts from the stage before, and has a "
      "margin:\n"
      "# {} times the slowest of {}, and at least {}.\n",
      margin, count_of(boots, "boot"), format_duration(shortest_deadline));
  write_at(open_output(draft.file, O_CREAT | O_EXCL), 0,
           write_profile(draft.profile, heading, draft.comments), draft.file);
  if (draft.guessed)
    say(fmt::format("warning: no usual prompt showed, so ready is a guess, '{}'; check it",
                    draft.profile.stages.back().markers.front()));
  const auto stages = draft.profile.stage_names();
  print(arguments.json
            ? json_line({{"profile", draft.file},
                         {"arch", name_of(draft.profile.target.arch.value())},
                         {"stages", stages},
                         {"guessed", draft.guessed}})
            : printable(fmt::format("wrote {}, with the stages {}\n  next: bootfarm run {}\n",
                                    draft.file.string(), fmt::join(stages, ", "),
                                    shell_path(draft.file.string()))));
  return Exit::success;
}

} // namespace bootfarm
