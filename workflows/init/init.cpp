#include "workflows/init/init.hpp"

#include <fcntl.h>

#include <fmt/core.h>

#include "host/experiment/image_facts.hpp"
#include "parsers/advice/markers.hpp"
#include "parsers/profile/profile_reader.hpp"
#include "parsers/profile/profile_writer.hpp"
#include "workflows/campaign/admission.hpp"
#include "workflows/campaign/open_campaign.hpp"
#include "workflows/doctor.hpp"

namespace bootfarm {
namespace {

// However quick a stage, a busy host can stall a guest for seconds.
constexpr Duration shortest_deadline = 5s;
// With no marker to wait for, this much silence ends the first boot.
constexpr Duration end_of_talk = 30s;

/// A profile that is being learnt from boots.
struct Draft : InitResult {
  Words comments;
  Entry entry = Entry::none;

  /// Through its text, so that what is booted is what will be written.
  SharedExperiment prepare(const std::function<void(Profile&)>& change = {}) const {
    const ProfileSource source{file.string(), write_profile(profile, "", comments)};
    Profile parsed = read_profile(source);
    if (change)
      change(parsed);
    parsed.console.grace = 0s;
    parsed.console.sysrq = false;
    const auto experiment =
        std::make_shared<Experiment>(prepare_experiment(source, std::move(parsed)));
    // Whoever sets a stand up wants to hear of its faults at once.
    experiment->needs.most_errors = profile.target.boards.empty() ? UINT_MAX : 1;
    return experiment;
  }
};

void explain_failure(Draft& draft, const Experiment& experiment, const TrialBoots& trial,
                     const RunRecord& record) {
  draft.failure = inspect_profile(experiment.profile(), image_facts(experiment));
  std::ranges::move(explain_boot(experiment, trial, record), std::back_inserter(draft.failure));
  const Stream console = trial.console(record);
  if (const auto cause = find_cause(console, record.outcome.line))
    draft.failure.push_back({Advice::Level::problem, "cause",
                             fmt::format("likely line {}: {}", cause->first, cause->second)});
  draft.console = fs::path(draft.file).replace_extension(".log");
  for (int number = 2; fs::exists(fs::symlink_status(draft.console)); ++number)
    draft.console = fs::path(draft.file).replace_extension(fmt::format(".{}.log", number));
  write_at(open_output(draft.console, O_CREAT | O_EXCL), 0, trial.text(record), draft.console);
}

/// Boots once, and takes the stages and the checks from what the console showed.
void learn_stages(Draft& draft, const std::optional<std::string>& ready, Duration timeout,
                  Observer& observer) {
  draft.profile.stages = {
      {"ready", {ready.value_or(Pattern::any_of(ready_patterns()).source())}, timeout}};
  draft.comments = {""};
  const SharedExperiment experiment = draft.prepare([&](Profile& first) {
    first.console.longest_silence = ready ? std::nullopt : std::optional(end_of_talk);
  });
  const Architecture* arch = draft.profile.target.arch;
  observer.note(fmt::format("booting the {} once, to find its markers",
                            arch != nullptr ? fmt::format("{} image", arch->name) : "board"));
  const TrialBoots trial(experiment, {.runs = 1}, 1, observer);
  const RunRecord& record = trial.records().at(0);
  const Outcome& outcome = record.outcome;
  const bool just_ended = outcome.failure_class == FailureClass::timeout ||
                          outcome.failure_class == FailureClass::missing_marker;
  const Stream console = trial.console(record);
  const auto stages = pick_stages(console, ready);
  if (stages.empty() || (outcome.verdict == Verdict::fail && !just_ended))
    return explain_failure(draft, *experiment, trial, record);
  draft.profile.stages.clear();
  draft.comments.clear();
  for (const auto& [stage, reason, guessed, entry] : stages) {
    draft.profile.stages.push_back(stage);
    draft.profile.stages.back().deadline = timeout;
    draft.comments.push_back(reason);
    draft.is_guessed = guessed;
    draft.entry = entry;
  }
  if (auto passed = pick_checks(console))
    draft.profile.checks = Checks{.require = std::move(*passed)};
}

/// Turns the last stage, which is a prompt, into those that lead to a shell.
void add_login(Draft& draft, const InitOptions& options) {
  auto& stages = draft.profile.stages;
  const auto add = [&](Stage stage, std::string comment) {
    stages.push_back(std::move(stage));
    draft.comments.push_back(std::move(comment));
  };
  if (draft.entry == Entry::shell)
    return;
  stages.back().name = draft.entry == Entry::login ? "login" : "console";
  stages.back().send = (draft.entry == Entry::login ? options.user.value_or("root") : "") + "\n";
  if (draft.entry == Entry::login)
    add({.name = "password",
         .markers = {"[Pp]assword: ?$"},
         .deadline = options.timeout,
         .send = options.password_variable ? "" : "\n",
         .send_env = options.password_variable.value_or(""),
         .optional = true},
        "Not every image asks for one.");
  add({"ready", {"[#$] $"}, options.timeout}, "The shell's prompt.");
}

/// Boots once more, to log in and to see which of the usual checks suit the image.
void learn_checks(Draft& draft, const InitOptions& options, Observer& observer) {
  // `sensitivity` takes away the first file that a check names, so that is one that a boot does
  // not need, and that nothing puts back.
  const std::vector<ShellCheck> usual{{"proc", "test -r /proc/version"},
                                      {"sys", "test -d /sys/kernel"},
                                      {"hostname", "test -r /etc/hostname"},
                                      {"profile", "test -r /etc/profile"},
                                      {"tmp", "test -d /tmp && echo >/tmp/.bootfarm"}};
  Draft tried = draft;
  add_login(tried, options);
  Checks& checks = tried.profile.checks.emplace(draft.profile.checks.value_or(Checks{}));
  checks.commands = usual;
  const SharedExperiment experiment = tried.prepare([&](Profile& lenient) {
    for (const ShellCheck& check : usual)
      lenient.checks->ignore.push_back(check.name);
    lenient.stages.back().forbid = {"^Login incorrect"};
    lenient.console.longest_silence = end_of_talk;
  });
  observer.note("booting it again, to try checks in its shell");
  const TrialBoots trial(experiment, {.runs = 1}, 1, observer);
  const RunRecord& record = trial.records().at(0);
  if (record.outcome.verdict != Verdict::pass && (options.user || options.password_variable))
    return explain_failure(draft, *experiment, trial, record);
  const std::string console = trial.text(record);
  checks.commands.clear();
  for (size_t i = 0; i < usual.size(); ++i)
    if (console.find(fmt::format("-check:{}:0:", i + 1)) != std::string::npos)
      checks.commands.push_back(usual[i]);
  if (record.outcome.verdict != Verdict::pass || checks.commands.empty())
    return observer.note(
        "warning: root got no shell, so the profile has no checks; give --user and --password-env");
  // The draft keeps to what this image does.
  for (const size_t skipped : record.outcome.skipped_stages)
    if (!options.password_variable) {
      tried.profile.stages.erase(tried.profile.stages.begin() + static_cast<ptrdiff_t>(skipped));
      tried.comments.erase(tried.comments.begin() + static_cast<ptrdiff_t>(skipped));
    }
  draft = std::move(tried);
}

/// Boots as a campaign would, side by side, and sets each deadline by the slowest.
void learn_deadlines(Draft& draft, uint64_t boots, double margin, Observer& observer) {
  const SharedExperiment experiment = draft.prepare();
  observer.note(fmt::format("booting it {}, to time the stages", count_of(boots, "more time")));
  const TrialBoots trial(experiment, {.runs = boots}, admit_jobs({}, {experiment}, observer),
                         observer);
  std::vector<Duration> slowest(draft.profile.stages.size());
  for (const RunRecord& record : trial.records()) {
    if (record.outcome.verdict != Verdict::pass)
      return explain_failure(draft, *experiment, trial, record);
    const auto& times = record.outcome.stage_times;
    for (size_t i = 0; i < times.size(); ++i)
      slowest[i] = std::max(slowest[i], times[i] - (i > 0 ? times[i - 1] : 0s));
  }
  for (size_t i = 0; i < slowest.size(); ++i) {
    const auto allowed = std::chrono::ceil<std::chrono::seconds>(slowest[i] * margin);
    draft.profile.stages[i].deadline = std::max<Duration>(allowed, shortest_deadline);
    draft.comments[i] += fmt::format(" Slowest seen: {}.", format_duration(slowest[i]));
  }
}

/// Times the draft on the guest clock, on which a busy host causes no timeout. False if that clock
/// does not take the image.
bool try_guest_clock(Draft& draft, const InitOptions& options, Observer& observer) try {
  Draft tried = draft;
  tried.profile.target.clock = RunClock::guest;
  if (draft.profile.target.arch == nullptr ||
      tried.prepare()->profile().target.clock != RunClock::guest)
    return false;
  learn_deadlines(tried, options.boots, options.margin, observer);
  if (tried.failure.empty()) {
    draft = std::move(tried);
    return true;
  }
  observer.note(fmt::format("warning: it failed on the guest clock, as {} shows; trying the host's",
                            tried.console.string()));
  return false;
} catch (const InputError&) {
  return false;
}

void require_new_file(const fs::path& file) {
  if (fs::exists(fs::symlink_status(file)))
    throw InputError(file.string() +
                     " exists, and init never overwrites a file; choose another with -o");
  if (!fs::is_directory(fs::absolute(file).parent_path()))
    throw InputError(
        fmt::format("there is no folder {}; make it first", file.parent_path().string()));
}

} // namespace

InitResult draft_profile(const InitOptions& options, Observer& observer) {
  Draft draft{{options.file.value_or(folder_name(options.name.value_or("bootfarm")) + ".toml")}};
  require_new_file(draft.file);
  if (options.password_variable && getenv(options.password_variable->c_str()) == nullptr)
    throw InputError(
        "--password-env: that variable is not set; export it, and give its name, as in "
        "--password-env BOARD_PASSWORD");
  draft.profile = {
      .name = options.name.value_or(draft.file.stem()),
      .target = target_for_init(options.target, fs::absolute(draft.file).parent_path()),
      .console = {.allow = options.allow}};
  learn_stages(draft, options.ready, options.timeout, observer);
  const bool has_shell = draft.entry != Entry::none && !draft.profile.target.is_microcontroller();
  if (draft.failure.empty() && draft.entry != Entry::login &&
      (options.user || options.password_variable))
    observer.note("warning: the image is ready at no login prompt, so nobody logs in");
  if (draft.failure.empty() && has_shell)
    learn_checks(draft, options, observer);
  if (draft.failure.empty() &&
      (options.keeps_host_clock || !try_guest_clock(draft, options, observer)))
    learn_deadlines(draft, options.boots, options.margin, observer);
  if (!draft.failure.empty())
    return draft;
  const std::string heading = fmt::format(
      "# Drafted by `bootfarm init`. Each deadline counts from the stage before, and has a "
      "margin:\n"
      "# {} times the slowest of {}, and at least {}.\n",
      options.margin, count_of(options.boots, "boot"), format_duration(shortest_deadline));
  write_at(open_output(draft.file, O_CREAT | O_EXCL), 0,
           write_profile(draft.profile, heading, draft.comments), draft.file);
  return draft;
}

} // namespace bootfarm
