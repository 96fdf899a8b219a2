#pragma once

#include "cli/commands.hpp"

#include <CLI/CLI.hpp>

namespace bootfarm {

/// Declares one command's flags. Values stay text, so that the commands word the errors.
class Flags {
public:
  explicit Flags(CLI::App* command) : command_(command) {}

  Flags& value(const std::string& names, const std::string& type, FlagValue& into,
               const std::string& help) {
    command_
        ->add_option_function<std::string>(
            names, [&into](const std::string& text) { into = text; }, help)
        ->type_name(type);
    return *this;
  }

  Flags& repeated(const std::string& names, const std::string& type, Words& into,
                  const std::string& help) {
    command_->add_option(names, into, help)->type_name(type)->allow_extra_args(false);
    return *this;
  }

  Flags& several(const std::string& names, const std::string& type, Words& into,
                 const std::string& help) {
    command_->add_option(names, into, help)->type_name(type);
    return *this;
  }

  Flags& flag(const std::string& names, bool& into, const std::string& help) {
    command_->add_flag(names, into, help);
    return *this;
  }

  template <class Into>
  Flags& operand(const std::string& name, Into& into, const std::string& help,
                 bool required = true) {
    command_->add_option(name, into, help)->type_name("")->required(required);
    // CLI11 leaves a command at "--" unless an operand is still unfilled. This one never is filled.
    if constexpr (std::is_same_v<Into, Words>)
      command_->add_option("hidden")->group("");
    return *this;
  }

  Flags& json(bool& into) {
    return flag("--json", into, "Print the result as JSON, one object a line");
  }

  Flags& format(FlagValue& into) {
    return value("--format", "FORMAT", into,
                 "text (the default), json, csv, html, markdown, junit or kcidb");
  }

  Flags& full(bool& into) {
    return flag("--full", into, "Print the whole report, and not a few lines");
  }

  Flags& tolerances(FlagValue& pass_rate, FlagValue& time) {
    value("--pass-tolerance", "SHARE", pass_rate,
          "The drop in pass rate that is no regression (default: the profile's, else 0.02)");
    return value("--time-tolerance", "SHARE", time,
                 "The growth in time that is no regression (default: the profile's, else 10%)");
  }

  Flags& overrides(Words& into) {
    return repeated("--set", "KEY=VALUE", into,
                    "Override a profile key, as in gate.p_min=0.995 or stage.ready.deadline=30s");
  }

  Flags& secrets(Words& into) {
    return repeated(
        "--set", "KEY=VALUE", into,
        "Give a password again that the folder does not keep, as in stage.login.send=...");
  }

  Flags& farm(FarmArguments& into) {
    value("-j,--jobs", "JOBS", into.jobs,
          "Runs at a time (default: one for each core or board, or 1 for a command)");
    return watching(into);
  }

  Flags& watching(FarmArguments& into) {
    value("--time-limit", "TIME", into.time_limit, "Stop hard after this long, and still report");
    value("--metrics", "HOST:PORT", into.metrics,
          "Serve a live report and Prometheus metrics, as at 127.0.0.1:9464");
    value("--linger", "TIME", into.linger,
          "Keep serving the final values this long (default: until the next scrape)");
    value("--metrics-file", "FILE", into.metrics_file,
          "Keep the metrics in a file too, for node_exporter");
    return format(into.format).json(into.json);
  }

private:
  CLI::App* command_;
};

void declare(Flags flags, RunArguments& to);
void declare(Flags flags, SensitivityArguments& to);
void declare(Flags flags, ShakeArguments& to);
void declare(Flags flags, PowerCutArguments& to);
void declare(Flags flags, ResumeArguments& to);
void declare(Flags flags, ReplayArguments& to);
void declare(Flags flags, BisectArguments& to);
void declare(Flags flags, ReportArguments& to);
void declare(Flags flags, ExplainArguments& to);
void declare(Flags flags, CompareArguments& to);
void declare(Flags flags, ExportArguments& to);
void declare(Flags flags, LogArguments& to);
void declare(Flags flags, CheckArguments& to);
void declare(Flags flags, MonitorArguments& to);
void declare(Flags flags, MechanismArguments& to);
void declare(Flags flags, GrowthArguments& to);
void declare(Flags flags, PlanArguments& to);
void declare(Flags flags, InitArguments& to);
void declare(Flags flags, DoctorArguments& to);
void declare(Flags flags, GuestArguments& to);
void declare(Flags flags, TrendArguments& to);

} // namespace bootfarm
