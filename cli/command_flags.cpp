#include "cli/command_flags.hpp"

namespace bootfarm {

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
      .full(to.farm.full)
      .farm(to.farm);
}

void declare(Flags flags, SensitivityArguments& to) {
  flags.operand("PROFILE", to.profile, "A TOML file, or a shipped one such as rv64")
      .value("-n,--runs", "RUNS", to.runs,
             "Boots for each fault and for the control (default: 20), or mutants (default: 100)")
      .repeated("--fault", "NAME[:KEY=VALUE,...]", to.faults,
                "Also try this: reset, freeze, noise, low-memory, disk-error, or a standard fault "
                "with options")
      .value("--sweep", "NAME:KEY=V1,V2,...", to.sweep, "Also try one fault at each of these sizes")
      .flag("--only", to.only, "Leave out the five standard faults")
      .value(
          "--mutate", "PATH", to.mutate,
          "In place of faults: plant a bug a run in this program of the guest, or in its firmware")
      .value("--min-score", "SHARE", to.min_score, "Exit with 1 if fewer of those bugs are caught")
      .value("--functions", "PATTERN", to.functions, "Plant them only in these functions")
      .value("--debug-file", "FILE", to.debug_file,
             "The program before it was stripped, or its debug information")
      .value("--source", "DIR", to.source, "Its sources, if they have moved since it was built")
      .full(to.farm.full)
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
      .full(to.farm.full)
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
      .value("--stage", "NAME", to.stage, "Hunt a slowdown of this stage alone")
      .value("--measure", "NAME", to.measure, "Hunt a change of this measure")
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
      .tolerances(to.pass_tolerance, to.time_tolerance)
      .full(to.full)
      .format(to.format)
      .json(to.json);
}

void declare(Flags flags, TrendArguments& to) {
  flags.operand("DIR", to.folders, "A campaign for each build, or folders that hold them")
      .value("--by", "LABEL", to.by,
             "Order the builds by this label, as versions (default: by their start)")
      .flag("--allow-missing", to.allow_missing,
            "Judge the newest build by the shards that are there")
      .tolerances(to.pass_tolerance, to.time_tolerance)
      .full(to.full)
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
      .value("RUN", "", to.run, "A run's number, from 1; not needed with --follow")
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
      .full(to.full)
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
      .operand(
          "STUDY", to.words,
          "A TOML file, small, debian or a study's folder; before it perhaps one step: trace, "
          "spectra, inject, run, classify, cluster, reliability or mutant. Or sites and a program")
      .value("-o,--output", "DIR", to.folder, "The study's folder (default: a new one under runs/)")
      .repeated("--set", "KEY=VALUE", to.overrides,
                "Override a key of the study, as in k=4 or clusters=2")
      .value("--states", "PROGRAM/INPUT", to.states, "Print one golden run's states as CSV")
      .value("--run", "N", to.run, "With mutant: run this one by itself")
      .value("--save", "FILE", to.save, "With mutant: write its executable instead")
      .value("--functions", "PATTERN", to.functions,
             "With sites: list only those in these functions")
      .value("--source", "DIR", to.source, "With sites: the sources, if they have moved")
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
      .value("--margin", "FACTOR", to.margin,
             "Make each deadline this many times the slowest time seen (default: 3)")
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

} // namespace bootfarm
