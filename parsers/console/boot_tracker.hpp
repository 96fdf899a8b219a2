#pragma once

#include "parsers/console/line.hpp"

namespace bootfarm {

/// Tells a kernel that starts over from one whose banner is only shown again: by a late console
/// that replays the log, by `dmesg`, or by a program that prints /proc/version.
class BootTracker {
public:
  /// Between them, these match each line that `observe` must be given.
  static std::vector<std::string> patterns();

  void trust_reset_reports() { resets_reported_ = true; }

  /// Whether this finished line shows that the guest has started over.
  /// `stages_before` and `stages_after` count the stages reached without and with the line.
  bool observe(const Line& line, size_t stages_before, size_t stages_after);

  /// Whether the line that reached the first stage has come again, which tells of a reset where no
  /// kernel's banner does. It takes each finished line that the first marker matches.
  bool repeats_first_line(const Line& line, bool is_ready);

  /// Whether another boot, if one shows, will be taken to have begun with this line.
  bool may_begin_boot(const Line& line) const;
  static bool is_power_down(const Line& line);

  /// The line of the firmware's first words since the kernel started, if it has spoken.
  std::optional<uint64_t> firmware_line() const { return boot_.firmware_line; }
  bool is_before_init() const { return !kernel_version_.empty() && !boot_.init_started; }
  bool has_reset_reports() const { return resets_reported_; }

  /// The first banner.
  const std::string& kernel_version() const { return kernel_version_; }

private:
  bool is_restart(const Line& line, size_t stages) const;
  bool observe_banner(const Line& line, size_t stages_before, size_t stages_after);
  bool observe_init(const Line& line);

  std::string kernel_version_;
  bool resets_reported_ = false;
  /// Empty if a kernel's banner will tell of a reset as early as it could.
  std::optional<std::string> first_line_;

  /// What is known of the kernel that runs now.
  struct Boot {
    bool stamped = false;
    size_t stages_at_banner = 0;
    bool init_started = false;
    std::optional<Duration> init_time;
    bool banner_repeated = false;
    /// Firmware has spoken since, or the kernel has said farewell.
    bool over = false;
    std::optional<uint64_t> firmware_line;
    /// The last lines that would explain a second banner.
    std::optional<uint64_t> console_switch;
    std::optional<uint64_t> log_command;
  };
  Boot boot_;
};

} // namespace bootfarm
