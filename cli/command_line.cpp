#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "models/errors.hpp"

namespace bootfarm {
namespace {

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
          "Boots at a time (default: the cores, 1 for a command, or the boards)");
    return watching(into);
  }

  Flags& watching(FarmArguments& into) {
    value("--time-limit", "TIME", into.time_limit, "Stop hard after this long, and still report");
    value("--metrics", "HOST:PORT", into.metrics, "Serve Prometheus metrics, as at 127.0.0.1:9464");
    value("--linger", "TIME", into.linger,
          "Keep serving the final values this long (default: until the next scrape)");
    value("--metrics-file", "FILE", into.metrics_file,
          "Keep the metrics in a file too, for node_exporter");
    return format(into.format).json(into.json);
  }

private:
  CLI::App* command_;
};

void declare(Flags flags, RunArguments& to) {
  flags
      .operand("PROFILE", to.profiles,
               "A TOML file, or a shipped one such as debian or rv64; several interleave")
      .value("-n,--runs", "RUNS", to.runs,
             "Boots of each profile (default: what its gate needs, else 100)")
      .value("--for", "TIME", to.duration, "Launch boots for this long, such as 8h")
      .flag("--until-decided", to.until_decided, "Stop as soon as the gate accepts or rejects")
      .value("-o,--output", "DIR", to.folder,
             "The campaign's folder (default: a new one under runs/)")
      .value("--seed", "S", to.seed, "The seed that each run's is made from (default: random)")
      .value("--shard", "I/N", to.shard,
             "Do only this part of the runs, counted from 0; needs --seed")
      .overrides(to.overrides)
      .repeated("--label", "KEY=VALUE", to.labels, "Record a commit, a pipeline or the like")
      .repeated("--fault", "NAME[:KEY=VALUE,...]", to.faults,
                "Inject a fault, as in panic:probability=0.02")
      .flag("--keep-inputs", to.keep_inputs, "Copy the images into the folder, and boot the copies")
      .flag("--keep-disk", to.keep_disk, "Keep the disks of failed runs, in the folder's disks/")
      .value("--disk-budget", "SIZE", to.disk_budget,
             "Thin out the consoles of passed runs to stay within this")
      .flag("--dry-run", to.dry_run, "Print a shell line that boots the same guest, and stop")
      .farm(to.farm);
}

void declare(Flags flags, SensitivityArguments& to) {
  flags.operand("PROFILE", to.profile, "A TOML file, or a shipped one such as rv64")
      .value("-n,--runs", "RUNS", to.runs, "Boots for each fault and for the control (default: 20)")
      .repeated("--fault", "NAME[:KEY=VALUE,...]", to.faults,
                "Also try this: reset, freeze, noise, low-memory, disk-error, or a standard fault "
                "with options")
      .value("--sweep", "NAME:KEY=V1,V2,...", to.sweep, "Also try one fault at each of these sizes")
      .flag("--only", to.only, "Leave out the five standard faults")
      .value("-o,--output", "DIR", to.folder, "The study's folder (default: a new one under runs/)")
      .value("--seed", "S", to.seed, "The seed that each run's is made from (default: random)")
      .overrides(to.overrides)
      .farm(to.farm);
}

void declare(Flags flags, ShakeArguments& to) {
  flags.operand("PROFILE", to.profile, "A TOML file, or a shipped one such as rv64")
      .value("-n,--runs", "RUNS", to.runs, "Shaken boots, before any is shrunk (default: 100)")
      .value("-o,--output", "DIR", to.folder,
             "The search's folder (default: a new one under runs/)")
      .value("--seed", "S", to.seed, "The seed that draws the delays (default: random)")
      .overrides(to.overrides)
      .farm(to.farm);
}

void declare(Flags flags, PowerCutArguments& to) {
  flags.operand("PROFILE", to.profile, "A TOML file with a [powercut]")
      .value("-n,--states", "STATES", to.states, "The most cuts to boot (default: 200)")
      .value("-o,--output", "DIR", to.folder,
             "The campaign's folder (default: a new one under runs/)")
      .value("--seed", "S", to.seed, "The seed that chooses the cuts (default: random)")
      .flag("--keep-disk", to.keep_disk, "Keep the disks of each failure, in the folder's disks/")
      .flag("--live", to.live, "Cut the power of running machines at random, as on a board")
      .value("--recording", "DIR", to.recording, "Take the recording of an earlier powercut")
      .value("--shard", "I/N", to.shard,
             "Boot only this part of the cuts; needs --seed and --recording")
      .overrides(to.overrides)
      .repeated("--label", "KEY=VALUE", to.labels, "Record a commit, a pipeline or the like")
      .farm(to.farm);
}

void declare(Flags flags, ResumeArguments& to) {
  flags
      .operand("DIR", to.folder,
               "The folder that `run`, `powercut`, `shake`, `sensitivity` or `bisect` wrote")
      .secrets(to.overrides)
      .farm(to.farm);
}

void declare(Flags flags, ReplayArguments& to) {
  flags.operand("DIR", to.folder, "A campaign's folder")
      .operand("RUN", to.run, "A run's number, from 1")
      .secrets(to.overrides)
      .flag("--gdb", to.gdb, "Hold the machine for a debugger on loopback")
      .flag("--shell", to.shell, "Hand the console to this terminal at the verdict; Ctrl-] leaves")
      .value("--port", "PORT", to.port, "The debugger's port (default: a free one)")
      .value("-o,--output", "DIR", to.output, "Keep the replay, for `bootfarm log DIR RUN`")
      .format(to.format)
      .json(to.json);
}

void declare(Flags flags, BisectArguments& to) {
  flags.operand("PROFILE", to.profile, "A TOML file, whose paths may start with $BOOTFARM_OUTPUT")
      .value("--good", "REV", to.good, "A revision without the failure")
      .value("--bad", "REV", to.bad, "A later one with it")
      .value("--build", "COMMAND", to.build,
             "A shell line that builds $BOOTFARM_COMMIT in $BOOTFARM_SOURCE into $BOOTFARM_OUTPUT")
      .value("--repo", "DIR", to.repository, "The git repository, which is only read (default: .)")
      .several("--images", "PATH...", to.images,
               "In place of commits: prebuilt files or folders, from good to bad")
      .value("--signature", "TEXT", to.signature,
             "Hunt only failures with this in their signature, or of this class")
      .flag("--slowdown", to.slowdown, "Hunt a slower median, and not a failure")
      .value("--slower-than", "TIME", to.slower_than, "Hunt boots that take longer than this")
      .value("--confidence", "C", to.confidence, "When to stop (default: the gate's)")
      .value("--rarest", "RATE", to.rarest,
             "Give up if the bad end fails more rarely (default: 1/1000)")
      .value("-n,--runs", "RUNS", to.runs, "Give up after this many boots")
      .value("-o,--output", "DIR", to.folder, "The hunt's folder (default: a new one under runs/)")
      .value("--seed", "S", to.seed, "The seed that each step's is made from (default: random)")
      .overrides(to.overrides)
      .farm(to.farm);
}

void declare(Flags flags, ReportArguments& to) {
  flags
      .operand("DIR", to.folders,
               "Campaign folders; several of one fingerprint are merged, and so are shards")
      .flag("--follow", to.follow,
            "Wait until every shard is complete, and keep the merged metrics up to date")
      .flag("--allow-missing", to.allow_missing, "Let the shards that are there earn an accept")
      .watching(to.farm);
}

void declare(Flags flags, ExplainArguments& to) {
  flags.operand("DIR", to.folders, "Campaign folders, which are merged as for a report")
      .format(to.format)
      .json(to.json);
}

void declare(Flags flags, CompareArguments& to) {
  flags.operand("BASE_DIR", to.base, "The campaign of the build before")
      .operand("CANDIDATE_DIR", to.candidate, "The campaign of the new build")
      .value("--pass-tolerance", "SHARE", to.pass_tolerance,
             "The drop in pass rate that is no regression (default: the profile's, else 0.02)")
      .value("--time-tolerance", "SHARE", to.time_tolerance,
             "The growth in time that is no regression (default: the profile's, else 10%)")
      .format(to.format)
      .json(to.json);
}

void declare(Flags flags, ExportArguments& to) {
  flags.operand("DIR", to.folder, "The folder that `run` or `sensitivity` wrote")
      .value("-o,--output", "FILE", to.output,
             "A .tar.gz, .tar.xz, .tar or .zip (default: the folder's name with .tar.gz)")
      .json(to.json);
}

void declare(Flags flags, LogArguments& to) {
  flags.operand("DIR", to.folder, "A campaign's folder")
      .value("RUN", "", to.run, "A run's number, from 1; --follow does without")
      .value("--file", "NAME", to.file, "Print what [collect] brought out, by its name or its path")
      .value("--boot", "N", to.boot, "Print only this boot of the run, from 1")
      .flag("-f,--follow", to.follow, "Show the console while the run is under way")
      .flag("--times", to.times, "Put the seconds since launch before each line")
      .flag("--raw", to.raw, "Keep the guest's escapes on a terminal too, as in a pipe");
}

void declare(Flags flags, CheckArguments& to) {
  flags
      .operand("LOG", to.logs,
               "Logs, folders of them, - for standard input, or a campaign's folder", false)
      .value("-p,--profile", "PROFILE", to.profile,
             "Judge by this profile; without one, list the findings")
      .overrides(to.overrides)
      .flag("--gate", to.gate, "Take the logs as one series, and report as for a campaign")
      .flag("--patterns", to.patterns,
            "Print the patterns that each line is searched for, and stop")
      .value("-o,--output", "DIR", to.folder, "Also save that series as a campaign")
      .format(to.format)
      .json(to.json);
}

void declare(Flags flags, MonitorArguments& to) {
  flags
      .operand("TRACE", to.trace,
               "JSON lines, a console or a dumped buffer; - for standard input. Without it, "
               "describe the monitors",
               false)
      .value("--ltl", "FORMULA", to.formula, "Check this formula over the trace's propositions")
      .repeated("--spec", "FILE", to.specifications,
                "Check this PEDL and MEDL, or a shipped specification")
      .value("--profile", "PROFILE", to.profile,
             "Take the specifications and the stages from a profile")
      .repeated("--set", "NAME=VALUE", to.settings,
                "Replace a constant, or the name of a monitored object")
      .repeated("--optional", "PROPERTY", to.optional, "The trace need not exercise this property")
      .value("--steer", "DEVICE", to.steer, "Write feedback commands to this serial port or pipe")
      .flag("--dot", to.dot, "Print the monitors for Graphviz")
      .flag("--header", to.header, "Print the firmware's bootfarm_hooks.h")
      .flag("--decode", to.decode, "Print the trace's events as JSON lines")
      .json(to.json);
}

void declare(Flags flags, MechanismArguments& to) {
  flags
      .operand("STUDY", to.words,
               "A TOML file, small, debian or a study's folder; before it perhaps one step: trace, "
               "spectra, inject, run, classify, cluster, reliability or mutant")
      .value("-o,--output", "DIR", to.folder, "The study's folder (default: a new one under runs/)")
      .repeated("--set", "KEY=VALUE", to.overrides,
                "Override a key of the study, as in k=4 or clusters=2")
      .value("--states", "PROGRAM/INPUT", to.states, "Print one golden run's states as CSV")
      .value("--run", "N", to.run, "With mutant: run this one by itself")
      .value("--save", "FILE", to.save, "With mutant: write its executable instead")
      .flag("--no-sandbox", to.no_sandbox, "Let mutants write your files and reach the network")
      .farm(to.farm);
}

void declare(Flags flags, GrowthArguments& to) {
  flags
      .operand("FILE", to.file,
               "Times between failures, as a list or a table; - for standard input")
      .value("--column", "NAME", to.column, "The table's column, by its heading or its number")
      .flag("--cumulative", to.cumulative, "The times count from the start")
      .json(to.json);
}

void declare(Flags flags, PlanArguments& to) {
  flags.value("PROFILE", "", to.profile, "Take the gate from this profile")
      .value("--p-min", "P", to.p_min, "The pass probability to show (default: 0.99)")
      .value("--confidence", "C", to.confidence, "(default: 0.95)")
      .value("--failures", "COUNT", to.failures, "Allow for this many failures")
      .value("-n,--runs", "RUNS", to.runs, "Give the bound that this many runs reach")
      .value("--for,--budget", "TIME", to.budget,
             "Time a few boots, and give the bound within this budget")
      .value("-j,--jobs", "JOBS", to.jobs, "Boots at a time, for --for")
      .value("--failure-rate", "RATE", to.failure_rate,
             "Plan for a failure as rare as this, such as 1/300")
      .overrides(to.overrides)
      .json(to.json);
}

void declare(Flags flags, InitArguments& to) {
  flags
      .operand("SOURCE", to.source, "A Yocto qemuboot.conf, or after -- a QEMU command line", false)
      .value("--kernel", "FILE", to.kernel, "The kernel")
      .value("--initrd", "FILE", to.initrd, "The initrd")
      .repeated("--disk", "FILE", to.disks, "A disk, raw or qcow2; the first holds the root")
      .value("--dtb", "FILE", to.dtb, "A device tree")
      .value("--bios", "FILE", to.bios, "Firmware, such as U-Boot")
      .value("--append", "TEXT", to.append, "The kernel's command line")
      .value("--arch", "ARCH", to.arch,
             "aarch64, mipsel or another of QEMU's (default: the kernel's)")
      .value("--memory", "SIZE", to.memory, "The guest's memory")
      .value("--serial", "PORT", to.serial,
             "A board's port, or tcp://, telnet:// or rfc2217://HOST:PORT")
      .value("--baud", "RATE", to.baud, "That port's rate (default: 115200)")
      .value("--power-on", "COMMAND", to.power_on, "Switches the board on, as in './relay 1 on'")
      .value("--power-off", "COMMAND", to.power_off, "Switches it off")
      .value("--flash", "COMMAND", to.flash, "Writes its image")
      .value("--name", "NAME", to.name, "The profile's name (default: its file's)")
      .value("-o,--output", "FILE", to.output,
             "The profile to write (default: NAME.toml or bootfarm.toml)")
      .value("--ready", "PATTERN", to.ready, "The line that means ready, if it is no usual prompt")
      .value("--user", "NAME", to.user, "Who logs in for the checks (default: root)")
      .value("--password-env", "VARIABLE", to.password_variable,
             "The variable that holds that user's password")
      .repeated("--allow", "PATTERN", to.allow, "Put up with a report that would fail the boot")
      .value("-n,--runs", "RUNS", to.boots, "Boots to time the stages by (default: 4)")
      .value("--margin", "FACTOR", to.margin, "Deadlines over the slowest time seen (default: 3)")
      .value("--timeout", "TIME", to.timeout, "The longest that a boot may take (default: 5m)")
      .flag("--host-clock", to.host_clock,
            "Time boots by the host, also where the guest clock works")
      .json(to.json);
}

void declare(Flags flags, DoctorArguments& to) {
  flags.value("PROFILE", "", to.profile, "Also check this profile, and boot it once")
      .overrides(to.overrides)
      .json(to.json);
}

void declare(Flags flags, GuestArguments& to) {
  flags
      .operand("ACTION", to.action,
               "build or path; both build what is missing and print its folder")
      .operand("ARCH", to.architectures, "armv7, aarch64 or rv64")
      .json(to.json);
}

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
