#pragma once

#include <array>
#include <set>

#include "parsers/console/reading.hpp"
#include "parsers/console/rules.hpp"

namespace bootfarm {

/// Finds where each boot begins. It tells a system that starts over from one whose banner is only
/// shown again: by a late console that replays the log, by `dmesg`, or by a program.
class BootTracker {
public:
  /// How many stages were reached without a line and with it, and whether all steps are.
  struct Progress {
    size_t before = 0;
    size_t after = 0;
    bool is_ready = false;
    /// The awaited stage counts resets, so none may go untold.
    bool counts_resets = false;
  };

  struct Restart {
    std::string how;
    /// Zero if it is only announced.
    uint64_t first_line = 0;
    /// The same reset has been announced already.
    bool was_announced = false;
  };

  explicit BootTracker(const ConsoleRules& rules) : rules_(&rules) {}

  void trust_reset_reports() { resets_reported_ = has_begun_ = true; }

  /// Until a banner or a stage has come, the console may show what is left of the boot before.
  bool has_begun() const { return has_begun_; }
  void note_leftover() { has_leftover_ = true; }
  /// Takes each line until the boot has begun. If that is here, and follows a leftover, this gives
  /// whether the leftover shut down in order.
  std::optional<bool> look_for_start(const Line& line, const Reading& reading);

  /// Takes each finished line, and says whether it shows that the guest has started over.
  std::optional<Restart> observe(const Line& line, const Reading& reading, Progress progress);

  /// The machine has told of a reset, so the next banner tells of no further one.
  void note_reset() {
    boot_ = {};
    is_told_ = true;
  }
  /// The same for a line that the first stage's marker matches, where no banner tells.
  std::optional<Restart> observe_first_marker(const Line& line, bool is_ready);

  /// Whether another boot, if one shows, will be taken to have begun with this line.
  bool may_begin_boot(const Reading& reading) const;

  bool is_before_init() const { return boot_.has_kernel && !boot_.init_started; }
  bool has_reset_reports() const { return resets_reported_; }
  /// Firmware has spoken, or the machine is QEMU, and the kernel has shown no banner.
  bool is_quiet() const { return (resets_reported_ || has_firmware_) && kernel_version_.empty(); }

  /// The first banner.
  const std::string& kernel_version() const { return kernel_version_; }

private:
  bool is_planned(const Line& line, Progress progress) const;
  void note_signs(const Line& line, const Reading& reading);
  Restart restart(const Line& line, std::string how);
  std::optional<Restart> follow_replay(const Line& line);
  bool is_restart(const Line& line, size_t stages);
  std::optional<Restart> observe_kernel(const Line& line, const Reading& reading,
                                        Progress progress);
  std::optional<Restart> observe_banner(const Line& line, const Reading& reading,
                                        Progress progress);
  std::optional<Restart> observe_farewell(const Line& line, Progress progress);
  std::optional<Restart> observe_init(const Line& line, const Reading& reading);

  const ConsoleRules* rules_;
  std::string kernel_version_;
  bool resets_reported_ = false;
  /// A reset has led to the boot that is under way, and has been told of.
  bool is_told_ = false;
  bool has_firmware_ = false;
  bool has_begun_ = false;
  bool has_leftover_ = false;
  bool is_leftover_orderly_ = false;
  /// Empty if a kernel's banner will tell of a reset as early as it could.
  std::optional<std::string> first_line_;

  struct Boot {
    /// Those of firmware and of an RTOS.
    std::set<std::string> banners;
    bool has_kernel = false;
    bool has_first_marker = false;
    bool stamped = false;
    Duration newest_stamp{};
    size_t stages_at_banner = 0;
    bool init_started = false;
    std::optional<Duration> init_time;
    bool banner_repeated = false;
    /// A second banner's line, while its stamps have yet to show whether it is a replay's.
    std::optional<uint64_t> doubted_banner;
    /// A console's start explains that banner, until a message comes again with another stamp.
    bool is_explained = false;
    /// The hashes of the last messages before it, with their stamps.
    std::array<std::pair<size_t, Duration>, 8> last_messages{};
    size_t messages = 0;
    bool has_full_console = false;
    bool has_handed_over = false;
    bool is_suspended = false;
    /// Firmware has spoken since the kernel started, or the kernel has said farewell.
    bool over = false;
    bool has_said_farewell = false;
    std::optional<uint64_t> firmware_line;
    /// The last lines that would explain a second banner.
    std::optional<uint64_t> console_switch;
    std::optional<uint64_t> log_command;
    std::optional<uint64_t> version_command;
  };
  Boot boot_;
};

} // namespace bootfarm
