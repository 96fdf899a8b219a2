#include <fcntl.h>
#include <unistd.h>

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "host/shipped.hpp"
#include "host/trace_file.hpp"
#include "models/errors.hpp"
#include "models/run/property_watch.hpp"
#include "parsers/profile/profile_reader.hpp"
#include "parsers/temporal/specification_reader.hpp"
#include "reports/temporal/report.hpp"

namespace bootfarm {
namespace {

Specification specification_of(const MonitorArguments& arguments) {
  if (arguments.formula && !arguments.settings.empty())
    throw InputError("--set is for a specification's constants; write the value into the formula");
  if (arguments.formula)
    return read_formula(*arguments.formula, arguments.dot);
  SpecificationOptions options{.with_edges = arguments.dot};
  for (const std::string& setting : arguments.settings) {
    const size_t equals = setting.find('=');
    if (equals == std::string::npos)
      throw InputError(fmt::format("--set {}: write NAME=VALUE, as in longest_wait=20ms", setting));
    options.settings[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  std::vector<SpecificationFile> files;
  for (const std::string& name : arguments.specifications)
    load_specification(name, {}, files);
  return read_specification(files, options);
}

/// A profile with nothing but properties, unless one is given.
Profile monitored_profile(const MonitorArguments& arguments) {
  const int sources = int{arguments.formula.has_value()} + int{arguments.profile.has_value()} +
                      int{!arguments.specifications.empty()};
  if (sources > 1 || (sources == 0 && !arguments.decode))
    throw InputError("give one of --ltl, --spec and --profile; see bootfarm monitor --help");
  Profile profile;
  if (arguments.profile) {
    if (arguments.dot)
      throw InputError("--dot takes --spec or --ltl");
    Words overrides;
    for (const std::string& setting : arguments.settings)
      overrides.push_back("monitor.set." + setting);
    profile = read_profile(load_profile_source(*arguments.profile, overrides));
    if (!profile.specification)
      throw InputError(*arguments.profile + " has no properties; add a [monitor] with specs");
  } else {
    profile.specification = std::make_shared<const Specification>(specification_of(arguments));
  }
  profile.console.max_bytes = SIZE_MAX;
  return profile;
}

/// Checks a trace, and prints what there is to say as soon as it is known.
class TraceSession {
public:
  TraceSession(const MonitorArguments& arguments, const ConsoleRules& rules)
      : arguments_(&arguments), rules_(&rules), specification_(rules.profile.specification.get()) {
    if (arguments.steer)
      port_ = open_output(*arguments.steer, O_APPEND | O_NOCTTY);
  }

  Exit check() {
    const bool has_propositions = arguments_->formula || !specification_->propositions.empty();
    const auto unseen =
        read_trace(arguments_->trace, *rules_, has_propositions,
                   {[this](const Record& record) { take(record); },
                    [this](const Event& event) { take(event); }, [this] { flush(); }});
    if (records_ == 0)
      say(fmt::format("{} has no event that the properties look at", arguments_->trace));
    else if (!unseen.empty())
      say(fmt::format("note: never true in the trace: {}", fmt::join(unseen, ", ")));
    checker_.finish(run_time_ > Duration{});
    if (!is_stepwise())
      tell();
    const Exit exit = conclude();
    flush();
    return exit;
  }

  /// What was known before the trace's fault is still told.
  ~TraceSession() { print(output_); }

private:
  bool is_stepwise() const { return arguments_->formula && arguments_->json; }

  void take(const Record& record) {
    if (record.is_on_run_clock() && record.is_timed)
      checker_.let_run_time_pass(record.time);
    checker_.add(record);
    if (record.kind == Record::Kind::start)
      return;
    ++records_;
    if (is_stepwise())
      report_.add_step(output_, records_, record.line, checker_.monitor(0),
                       checker_.take_violations());
    else if (checker_.has_news() || !specification_->rules.empty())
      tell();
  }

  void take(const Event& event) {
    if (!std::holds_alternative<event::Found>(event.what))
      checker_.let_run_time_pass(run_time_ = std::max(run_time_, event.stamp.at));
    feed_checker(checker_, rules_->profile, event);
    records_ += std::holds_alternative<event::Traced>(event.what) ||
                        std::holds_alternative<event::StageReached>(event.what)
                    ? 1
                    : 0;
    tell();
  }

  void tell() {
    for (const Violation& violation : checker_.take_violations())
      output_ += report_.violation(violation);
    for (const Steered& steered : checker_.feedback().take_answered())
      output_ += report_.steering(steered);
  }

  void flush() {
    const std::string commands = checker_.feedback().take_commands();
    if (port_ && !commands.empty() &&
        write(port_.get(), commands.data(), commands.size()) != std::ssize(commands))
      throw HostError(describe_errno("cannot write to " + arguments_->steer.value_or("")));
    print(std::exchange(output_, {}));
    std::fflush(stdout);
  }

  Exit conclude() {
    Decision decision = checker_.gap() || records_ == 0 ? Decision::inconclusive : Decision::accept;
    if (checker_.gap())
      output_ += report_.gap(*checker_.gap());
    for (size_t i = 0; i < specification_->properties.size(); ++i) {
      const Standing standing = checker_.standing(i);
      const bool is_open = standing.result == PropertyResult::left_open;
      if (standing.result == PropertyResult::violated ||
          (is_open && !specification_->properties[i].is_ongoing))
        decision = Decision::reject;
      else if (standing.result == PropertyResult::unjudged || (is_open && arguments_->formula))
        decision = std::max(decision, Decision::inconclusive);
      if (!is_stepwise())
        output_ += report_.standing(i, standing);
      else if (!standing.reason.empty())
        say(fmt::format("{}: {}", name_of(standing.result), standing.reason));
    }
    return exit_for(decision);
  }

  const MonitorArguments* arguments_;
  const ConsoleRules* rules_;
  const Specification* specification_;
  Checker checker_{*specification_};
  MonitorReport report_{*specification_, arguments_->json};
  Fd port_;
  std::string output_;
  uint64_t records_ = 0;
  Duration run_time_{};
};

Exit decode(const std::string& trace, const ConsoleRules& rules) {
  bool has_gap = false;
  const auto show = [&](const Record& record) {
    has_gap = has_gap || record.kind == Record::Kind::gap || record.kind == Record::Kind::lost;
    print(json_record(record, *rules.profile.specification));
  };
  const auto show_event = [&](const Event& event) {
    if (const auto* traced = std::get_if<event::Traced>(&event.what))
      show(traced->record);
  };
  read_trace(trace, rules, false, {show, show_event, [] { std::fflush(stdout); }});
  return has_gap ? Exit::inconclusive : Exit::success;
}

} // namespace

Exit monitor_command(const MonitorArguments& arguments) {
  const ConsoleRules rules(monitored_profile(arguments));
  const Specification& specification = *rules.profile.specification;
  if (arguments.header || arguments.dot) {
    print(arguments.header ? hooks_header(specification) : graphviz(specification));
    return Exit::success;
  }
  if (arguments.decode)
    return decode(arguments.trace.empty() ? "-" : arguments.trace, rules);
  if (specification.properties.empty() && specification.rules.empty())
    throw InputError(
        "there is no property; add a script from Eventspec to END, with another --spec if it is a "
        "file of its own");
  if (arguments.trace.empty()) {
    print(MonitorReport(specification, arguments.json).monitors());
    return Exit::success;
  }
  if (!specification.stages.empty() && !arguments.profile)
    say("note: a console has stage events only with --profile");
  for (const Property& property : specification.properties)
    if (const auto oddity = oddity_of(property))
      say("note: " + *oddity);
  return TraceSession(arguments, rules).check();
}

} // namespace bootfarm
