#pragma once

// Each command's arguments, as typed, and its entry point. Only command_flags.cpp knows the flags.

#include "workflows/init/init_target.hpp"
#include "workflows/sensitivity.hpp"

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

using FlagValue = std::optional<std::string>;

/// The flags of the commands that keep a farm running.
struct FarmArguments {
  FlagValue jobs;
  FlagValue time_limit;
  FlagValue metrics;
  FlagValue metrics_file;
  FlagValue linger;
  FlagValue format;
  bool json = false;
  bool full = false;
};

struct RunArguments {
  Words profiles;
  Words overrides;
  Words labels;
  Words faults;
  FlagValue runs;
  FlagValue duration;
  bool until_decided = false;
  FlagValue folder;
  FlagValue seed;
  FlagValue shard;
  FlagValue disk_budget;
  bool keep_inputs = false;
  bool keep_disk = false;
  bool dry_run = false;
  FarmArguments farm;
};

struct SensitivityArguments : FaultChoice {
  FlagValue mutate;
  FlagValue min_score;
  FlagValue debug_file;
  FlagValue source;
  FlagValue functions;
  std::string profile;
  Words overrides;
  FlagValue runs;
  FlagValue folder;
  FlagValue seed;
  FarmArguments farm;
};

struct ShakeArguments {
  std::string profile;
  Words overrides;
  FlagValue runs;
  FlagValue folder;
  FlagValue seed;
  FarmArguments farm;
};

struct PowerCutArguments {
  std::string profile;
  Words overrides;
  Words labels;
  FlagValue states;
  FlagValue folder;
  FlagValue seed;
  FlagValue shard;
  FlagValue recording;
  bool live = false;
  bool keep_disk = false;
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
  bool shell = false;
  FlagValue port;
  FlagValue output;
  FlagValue format;
  bool json = false;
};

struct BisectArguments {
  std::string profile;
  Words overrides;
  FlagValue good;
  FlagValue bad;
  FlagValue build;
  FlagValue repository;
  Words images;
  FlagValue signature;
  bool slowdown = false;
  FlagValue slower_than;
  FlagValue stage;
  FlagValue measure;
  FlagValue confidence;
  FlagValue rarest;
  FlagValue runs;
  FlagValue folder;
  FlagValue seed;
  FarmArguments farm;
};

struct ReportArguments {
  Words folders;
  bool follow = false;
  bool allow_missing = false;
  FarmArguments farm;
};

struct ExplainArguments {
  Words folders;
  FlagValue format;
  bool json = false;
};

struct CompareArguments {
  std::string base;
  std::string candidate;
  FlagValue pass_tolerance;
  FlagValue time_tolerance;
  FlagValue format;
  bool json = false;
  bool full = false;
};

struct TrendArguments {
  Words folders;
  FlagValue by;
  bool allow_missing = false;
  FlagValue pass_tolerance;
  FlagValue time_tolerance;
  FlagValue format;
  bool json = false;
  bool full = false;
};

struct ExportArguments {
  std::string folder;
  FlagValue output;
  bool json = false;
};

struct LogArguments {
  std::string folder;
  FlagValue run;
  FlagValue file;
  FlagValue boot;
  bool follow = false;
  bool times = false;
  bool raw = false;
};

struct CheckArguments {
  Words logs;
  FlagValue profile;
  Words overrides;
  bool gate = false;
  bool patterns = false;
  bool full = false;
  FlagValue format;
  FlagValue folder;
  bool json = false;
};

struct MonitorArguments {
  FlagValue formula;
  Words specifications;
  FlagValue profile;
  Words settings;
  Words optional;
  std::string trace;
  FlagValue steer;
  bool dot = false;
  bool header = false;
  bool decode = false;
  bool json = false;
};

struct MechanismArguments {
  /// Perhaps a step, and then a study or its folder.
  Words words;
  Words overrides;
  FlagValue folder;
  FlagValue states;
  FlagValue functions;
  FlagValue source;
  FlagValue run;
  FlagValue save;
  bool no_sandbox = false;
  FarmArguments farm;
};

struct GrowthArguments {
  std::string file;
  FlagValue column;
  bool cumulative = false;
  bool json = false;
};

struct PlanArguments {
  FlagValue profile;
  Words overrides;
  FlagValue p_min;
  FlagValue confidence;
  FlagValue failures;
  FlagValue runs;
  FlagValue budget;
  FlagValue jobs;
  FlagValue failure_rate;
  bool json = false;
};

struct InitArguments : TargetDescription {
  FlagValue name;
  FlagValue output;
  FlagValue ready;
  FlagValue user;
  FlagValue password_variable;
  Words allow;
  FlagValue boots;
  FlagValue margin;
  FlagValue timeout;
  bool host_clock = false;
  bool json = false;
};

struct DoctorArguments {
  FlagValue profile;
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
Exit shake_command(const ShakeArguments& arguments);
/// `resume` and `report`, for the folder of a `shake`.
Exit resume_shake(const ResumeArguments& arguments);
Exit report_shake(const std::string& path, const FarmArguments& farm);
Exit powercut_command(const PowerCutArguments& arguments);
Exit resume_command(const ResumeArguments& arguments);
Exit replay_command(const ReplayArguments& arguments);
Exit bisect_command(const BisectArguments& arguments);
/// `resume`, for the folder of a `bisect`.
Exit resume_hunt(const ResumeArguments& arguments);
Exit report_command(const ReportArguments& arguments);
Exit explain_command(const ExplainArguments& arguments);
Exit compare_command(const CompareArguments& arguments);
Exit trend_command(const TrendArguments& arguments);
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
