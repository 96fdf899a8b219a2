#pragma once

// Each command's arguments, as typed, and its entry point. Only command_line.cpp knows the flags.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/verdict.hpp"

namespace bootfarm {

enum class Exit : uint8_t {
  success = 0,
  rejected = 1,
  bad_input = 2,
  inconclusive = 3,
  host_failed = 4,
  interrupted = 130,
};

constexpr Exit exit_for(Decision decision) {
  return std::array{Exit::success, Exit::inconclusive, Exit::rejected}.at(
      static_cast<size_t>(decision));
}

using Words = std::vector<std::string>;
using Typed = std::optional<std::string>;

/// Of the commands that keep a farm running.
struct FarmArguments {
  Typed jobs;
  Typed time_limit;
  Typed metrics;
  Typed metrics_file;
  Typed linger;
  Typed format;
  bool json = false;
};

struct RunArguments {
  Words profiles;
  Words overrides;
  Words labels;
  Words faults;
  Typed runs;
  Typed duration;
  bool until_decided = false;
  Typed folder;
  Typed seed;
  Typed shard;
  Typed disk_budget;
  bool keep_inputs = false;
  bool dry_run = false;
  FarmArguments farm;
};

struct SensitivityArguments {
  std::string profile;
  Words overrides;
  Words faults;
  Typed sweep;
  bool only = false;
  Typed runs;
  Typed folder;
  Typed seed;
  FarmArguments farm;
};

struct ResumeArguments {
  std::string folder;
  Words overrides;
  FarmArguments farm;
};

struct ReplayArguments {
  std::string folder;
  std::string run;
  Words overrides;
  bool gdb = false;
  Typed port;
  Typed output;
  bool json = false;
};

struct BisectArguments {
  std::string profile;
  Words overrides;
  Typed good;
  Typed bad;
  Typed build;
  Typed repository;
  Words images;
  Typed signature;
  bool slowdown = false;
  Typed slower_than;
  Typed confidence;
  Typed rarest;
  Typed runs;
  Typed folder;
  Typed seed;
  FarmArguments farm;
};

struct ReportArguments {
  Words folders;
  bool follow = false;
  bool allow_missing = false;
  FarmArguments farm;
};

struct CompareArguments {
  std::string base;
  std::string candidate;
  Typed pass_tolerance;
  Typed time_tolerance;
  Typed format;
  bool json = false;
};

struct ExportArguments {
  std::string folder;
  Typed output;
  bool json = false;
};

struct LogArguments {
  std::string folder;
  std::string run;
  bool times = false;
  bool raw = false;
};

struct CheckArguments {
  Words logs;
  Typed profile;
  Words overrides;
  bool gate = false;
  bool patterns = false;
  Typed format;
  Typed folder;
  bool json = false;
};

struct MonitorArguments {
  Typed formula;
  Words specifications;
  Typed profile;
  Words settings;
  Words optional;
  std::string trace;
  Typed steer;
  bool dot = false;
  bool header = false;
  bool decode = false;
  bool json = false;
};

struct MechanismArguments {
  /// Perhaps a step, and then a study or its folder.
  Words words;
  Words overrides;
  Typed folder;
  Typed states;
  Typed run;
  Typed save;
  bool no_sandbox = false;
  FarmArguments farm;
};

struct GrowthArguments {
  std::string file;
  Typed column;
  bool cumulative = false;
  bool json = false;
};

struct PlanArguments {
  Typed profile;
  Words overrides;
  Typed p_min;
  Typed confidence;
  Typed failures;
  Typed runs;
  Typed budget;
  Typed jobs;
  Typed failure_rate;
  bool json = false;
};

struct InitArguments {
  /// A QEMU line, or a qemuboot.conf.
  Words source;
  Typed kernel;
  Typed initrd;
  Words disks;
  Typed dtb;
  Typed bios;
  Typed append;
  Typed arch;
  Typed memory;
  Typed name;
  Typed output;
  Typed ready;
  Words allow;
  Typed boots;
  Typed margin;
  Typed timeout;
  bool json = false;
};

struct DoctorArguments {
  Typed profile;
  Words overrides;
  bool json = false;
};

struct GuestArguments {
  std::string action;
  Words architectures;
  bool json = false;
};

Exit run_command(const RunArguments& arguments);
Exit sensitivity_command(const SensitivityArguments& arguments);
Exit resume_command(const ResumeArguments& arguments);
Exit replay_command(const ReplayArguments& arguments);
Exit bisect_command(const BisectArguments& arguments);
/// `resume`, for the folder of a `bisect`.
Exit resume_hunt(const ResumeArguments& arguments);
Exit report_command(const ReportArguments& arguments);
Exit compare_command(const CompareArguments& arguments);
Exit export_command(const ExportArguments& arguments);
Exit log_command(const LogArguments& arguments);
Exit check_command(const CheckArguments& arguments);
Exit monitor_command(const MonitorArguments& arguments);
Exit mechanism_command(const MechanismArguments& arguments);
/// `report`, for the folder of a `mechanism`.
Exit report_study(const std::string& path, const FarmArguments& farm);
Exit growth_command(const GrowthArguments& arguments);
Exit plan_command(const PlanArguments& arguments);
Exit init_command(const InitArguments& arguments);
Exit doctor_command(const DoctorArguments& arguments);
Exit guest_command(const GuestArguments& arguments);

/// Parses a command line and does what it says.
Exit dispatch(int argc, const char* const* argv);

} // namespace bootfarm
