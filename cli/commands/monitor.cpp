
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "cli/terminal_observer.hpp"
#include "host/experiment/sources.hpp"
#include "host/trace_file.hpp"
#include "models/errors.hpp"
#include "parsers/profile/profile_reader.hpp"
#include "parsers/temporal/specification_reader.hpp"
#include "reports/temporal/report.hpp"
#include "workflows/monitor/trace_check.hpp"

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
  Gate& gate = profile.gate;
  gate.properties = profile.property_names();
  for (const std::string& name : arguments.optional) {
    if (std::ranges::count(gate.properties, name) == 0)
      throw InputError(fmt::format("--optional: there is no property '{}'; use one of: {}", name,
                                   fmt::join(gate.properties, ", ")));
    gate.optional_properties.push_back(name);
  }
  profile.console.max_bytes = SIZE_MAX;
  return profile;
}

Exit decode(const std::string& trace, const ConsoleRules& rules) {
  bool has_gap = false;
  bool is_empty = true;
  const auto show = [&](const Record& record) {
    has_gap = has_gap || record.kind == Record::Kind::gap || record.kind == Record::Kind::lost;
    is_empty = false;
    print(json_record(record, *rules.profile.specification));
  };
  const auto show_event = [&](const Event& event) {
    if (const auto* traced = std::get_if<event::Traced>(&event.what))
      show(traced->record);
  };
  read_trace(trace, rules, false, {show, show_event, [] { std::fflush(stdout); }});
  if (is_empty)
    say(trace + " has no trace of a guest");
  return has_gap || is_empty ? Exit::inconclusive : Exit::success;
}

/// Prints what there is to say as soon as it is known.
Exit report_trace(const MonitorArguments& arguments, const ConsoleRules& rules) {
  const Specification& specification = *rules.profile.specification;
  const MonitorReport report(specification, arguments.json);
  const bool is_stepwise = arguments.formula && arguments.json;
  std::string output;
  const auto tell = [&](Checker& checker, uint64_t step, uint64_t line) {
    if (is_stepwise && step > 0)
      report.add_step(output, step, line, checker.monitor(0), checker.take_violations());
    if (is_stepwise || (step > 0 && !checker.has_news() && specification.rules.empty()))
      return;
    for (const Violation& violation : checker.take_violations())
      output += report.violation(violation);
    for (const Steered& steered : checker.feedback().take_answered())
      output += report.steering(steered);
  };
  const auto flush = [&] {
    print(std::exchange(output, {}));
    std::fflush(stdout);
  };
  TerminalObserver observer;
  observer.on_prepared(rules.profile);
  Checker checker(specification);
  try {
    const Decision decision =
        check_trace({arguments.trace, arguments.formula.has_value(), arguments.steer, tell, flush},
                    rules, checker, observer);
    if (const auto& gap = checker.gap())
      print(report.gap(*gap));
    for (size_t i = 0; i < specification.properties.size(); ++i)
      if (const Standing standing = checker.standing(i); !is_stepwise)
        print(report.standing(i, standing));
      else if (!standing.reason.empty())
        say(fmt::format("{}: {}", name_of(standing.result), standing.reason));
    return exit_for(decision);
  } catch (const InputError&) {
    // What was known before the trace's fault is still told.
    flush();
    throw;
  }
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
  return report_trace(arguments, rules);
}

} // namespace bootfarm
