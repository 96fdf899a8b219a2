#include <CLI/CLI.hpp>

#include "cli/command_flags.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "models/errors.hpp"

namespace bootfarm {
namespace {

struct HelpFormatter : CLI::Formatter {
  std::string make_option_usage(const CLI::Option* option) const override {
    return option->get_group().empty() ? "" : Formatter::make_option_usage(option);
  }
};

class CommandLine {
public:
  CommandLine() {
    app_.set_version_flag("--version", "bootfarm " BOOTFARM_VERSION);
    app_.require_subcommand(0, 1);
    app_.formatter(std::make_shared<HelpFormatter>());
    app_.get_formatter()->column_width(28);
  }

  template <class Arguments>
  void add(const std::string& name, const std::string& purpose, Exit (*command)(const Arguments&),
           const Words& examples) {
    CLI::App* subcommand = app_.add_subcommand(name, purpose)->footer(listed(examples));
    const auto arguments = std::make_shared<Arguments>();
    declare(Flags(subcommand), *arguments);
    subcommand->callback(
        [this, command, arguments] { chosen_ = [=] { return command(*arguments); }; });
    first_examples_.push_back(examples.front());
  }

  Exit run(int argc, const char* const* argv) {
    app_.footer(listed(first_examples_) +
                "\nExit codes: 0 accept or success, 1 reject or failure, 2 bad usage or input,\n"
                "3 inconclusive, 4 the host could not do the work, 130 interrupted.");
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return Exit::success;
    } catch (const CLI::ParseError& error) {
      const auto chosen = app_.get_subcommands();
      throw InputError(std::string(error.what()) + "; see bootfarm " +
                       (chosen.empty() ? "" : chosen.front()->get_name() + " ") + "--help");
    }
    if (chosen_)
      return chosen_();
    say(app_.help());
    return Exit::bad_input;
  }

private:
  static std::string listed(const Words& examples) {
    std::string text = "Examples:\n";
    for (const auto& example : examples)
      text += "  bootfarm " + example + "\n";
    return text;
  }

  CLI::App app_{
      "Boots an image many times, and says with a stated confidence how often it becomes ready.",
      "bootfarm"};
  Words first_examples_;
  std::function<Exit()> chosen_;
};

} // namespace

Exit dispatch(int argc, const char* const* argv) {
  CommandLine line;
  line.add("run", "Boot a profile many times and judge the series", run_command,
           {"run aarch64 -n 500", "run gateway.toml --until-decided --for 8h",
            "run old.toml new.toml -n 200 -o runs/update"});
  line.add("resume", "Continue an interrupted campaign", resume_command, {"resume runs/gateway"});
  line.add("report", "Print a campaign's report", report_command,
           {"report runs/gateway --format html >report.html", "report runs/gateway --format csv",
            "report runs/night --follow --metrics 127.0.0.1:9464"});
  line.add("explain", "Say what sets the failed consoles apart from those that passed",
           explain_command, {"explain runs/gateway"});
  line.add("compare", "Say whether a new build is a regression, and where", compare_command,
           {"compare runs/update/old runs/update/new",
            "compare runs/monday runs/tuesday --time-tolerance 5% --format markdown"});
  line.add("trend", "Find the builds at which a pass rate, a time or a measure changed",
           trend_command,
           {"trend runs/nightly-*", "trend runs/* --by version --format html >trend.html"});
  line.add("replay", "Boot one run again, exactly so on the guest clock", replay_command,
           {"replay runs/gateway 17", "replay runs/gateway 17 --gdb"});
  line.add("bisect", "Find the commit behind a rare failure or a slowdown", bisect_command,
           {"bisect gateway.toml --good v1.0 --bad main --build ./build-image.sh",
            "bisect gateway.toml --slowdown --images nightly/*"});
  line.add("export", "Pack a campaign with its logs and checksums", export_command,
           {"export runs/gateway -o gateway.tar.gz"});
  line.add("log", "Print one run's console", log_command,
           {"log runs/gateway 17", "log runs/gateway 17 --file /var/log/messages",
            "log runs/gateway --follow"});
  line.add("check", "Judge saved consoles", check_command,
           {"check serial.log", "check --profile gateway.toml --gate logs/",
            "check --profile stricter.toml runs/gateway"});
  line.add("shake", "Hunt for a race by changing the boot's timing", shake_command,
           {"shake gateway.toml", "shake gateway.toml -n 500"});
  line.add("powercut", "Boot the states that a power cut could leave on the disks",
           powercut_command, {"powercut update.toml", "powercut update.toml -n 2000 --keep-disk"});
  line.add("sensitivity", "Inject faults, and see whether a profile catches them",
           sensitivity_command,
           {"sensitivity rv64 -n 4", "sensitivity gateway.toml --fault reset --fault disk-error",
            "sensitivity gateway.toml --mutate /usr/sbin/httpd",
            "sensitivity rv64 --only --sweep pid1-delay:delay=1s,4s,6s"});
  line.add(
      "monitor", "Check temporal properties on a trace", monitor_command,
      {"monitor --spec mission serial.log", "monitor --ltl 'G(request -> F reply)' trace.jsonl",
       "monitor --spec mission --header >bootfarm_hooks.h"});
  line.add("mechanism", "Study how programs fail when they have a bug", mechanism_command,
           {"mechanism small -o runs/small", "mechanism spectra runs/small --set k=4",
            "mechanism study.toml --format html >study.html"});
  line.add("growth", "Estimate the faults that are left, from times between failures",
           growth_command, {"growth failures.csv"});
  line.add(
      "plan", "Work out how many runs it takes", plan_command,
      {"plan --p-min 0.999", "plan gateway.toml --for 8h", "plan --failure-rate 1/300 -n 500"});
  line.add("init", "Draft a profile by booting an image", init_command,
           {"init --kernel Image --initrd rootfs.cpio.gz -o gateway.toml",
            "init -o gateway.toml -- qemu-system-aarch64 -M virt ...",
            "init --serial /dev/ttyUSB0 --power-on './relay 1 on' --power-off './relay 1 off'",
            "init core-image-minimal-qemuarm64.qemuboot.conf"});
  line.add("doctor", "Check the host and one boot for the usual traps", doctor_command,
           {"doctor gateway.toml"});
  line.add("guest", "Build or find a reference guest", guest_command,
           {"guest path rv64", "guest build armv7 aarch64 rv64"});
  return line.run(argc, argv);
}

} // namespace bootfarm
