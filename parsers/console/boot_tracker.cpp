#include "parsers/console/boot_tracker.hpp"

#include "models/text.hpp"
#include "parsers/signature.hpp"

namespace bootfarm {
namespace {

// The banner is among a log's first lines, so its replay follows its cause closely.
constexpr uint64_t lines_to_banner = 8;
// No boot has more programs before its kernel.
constexpr size_t most_banners = 32;

bool is_just_after(const Line& line, std::optional<uint64_t> cause) {
  return cause && line.number - *cause <= lines_to_banner;
}

} // namespace

std::optional<bool> BootTracker::look_for_start(const Line& line, const Reading& reading) {
  if ((reading.has_banner() || reading.has(Sign::separator)) &&
      !is_just_after(line, boot_.log_command)) {
    has_begun_ = true;
    // A boot's own first messages may stand before its banner.
    if (!has_leftover_ && boot_.newest_stamp < line.kernel_time.value_or(0s) + 1s)
      return std::nullopt;
    boot_ = {};
    return is_leftover_orderly_;
  }
  if (reading.has(Sign::restart) || reading.has(Sign::power_down) || reading.has(Sign::kexec))
    has_leftover_ = is_leftover_orderly_ = true;
  return std::nullopt;
}

bool BootTracker::may_begin_boot(const Reading& reading) const {
  const bool has_started =
      boot_.has_kernel || boot_.init_started || boot_.over || !boot_.banners.empty() || first_line_;
  return has_started && !boot_.firmware_line && !boot_.doubted_banner &&
         (reading.has_banner() || reading.has(Sign::firmware) || reading.has(Sign::restart) ||
          reading.has(Sign::kexec) || reading.has(Sign::separator));
}

/// The profile allows the line, or its awaited stage is a banner that this boot has had.
bool BootTracker::is_planned(const Line& line, Progress progress) const {
  if (progress.counts_resets)
    return false;
  const size_t stage = progress.after;
  const auto is_banner = [&](const Pattern& marker) {
    return (!kernel_version_.empty() && marker.matches(kernel_version_)) ||
           std::ranges::any_of(boot_.banners,
                               [&](const auto& banner) { return marker.matches(banner); });
  };
  return rules_->allows(line) || (stage > 0 && stage < rules_->markers.size() &&
                                  std::ranges::any_of(rules_->markers[stage], is_banner));
}

BootTracker::Restart BootTracker::restart(const Line& line, std::string how) {
  const Boot last = std::exchange(boot_, {});
  is_told_ = true;
  return {std::move(how), last.firmware_line.value_or(last.doubted_banner.value_or(line.number)),
          last.has_said_farewell};
}

/// A replay comes to the newest stamp again, to the microsecond. Another boot passes it.
std::optional<BootTracker::Restart> BootTracker::follow_replay(const Line& line) {
  if (!line.kernel_time || boot_.init_started)
    return std::nullopt;
  const std::pair message{std::hash<std::string_view>{}(line.message()), *line.kernel_time};
  auto& last = boot_.last_messages;
  if (!boot_.doubted_banner)
    last.at(boot_.messages++ % last.size()) = message;
  else if (std::ranges::count(last, message) == 0 &&
           std::ranges::count(last, message.first, &std::pair<size_t, Duration>::first) > 0)
    boot_.is_explained = false;
  if (*line.kernel_time < boot_.newest_stamp)
    return std::nullopt;
  if (boot_.doubted_banner && !boot_.is_explained && *line.kernel_time > boot_.newest_stamp) {
    Restart found = restart(line, "the kernel started over");
    boot_.has_kernel = boot_.stamped = true;
    return found;
  }
  boot_.doubted_banner.reset();
  boot_.newest_stamp = *line.kernel_time;
  return std::nullopt;
}

std::optional<BootTracker::Restart> BootTracker::observe(const Line& line, const Reading& reading,
                                                         Progress progress) {
  has_begun_ = has_begun_ || progress.after > 0;
  if (auto found = follow_replay(line); found || reading.signs == 0)
    return found;
  has_firmware_ = has_firmware_ || reading.has(Sign::firmware) || reading.has(Sign::loader_banner);
  if (reading.has(Sign::kernel_banner))
    return observe_kernel(line, reading, progress);
  if (reading.has_banner())
    return observe_banner(line, reading, progress);
  if (reading.has(Sign::init))
    return observe_init(line, reading);
  if (reading.has(Sign::restart))
    return observe_farewell(line, progress);
  const bool kernel_ran = boot_.has_kernel || boot_.init_started;
  if (reading.has(Sign::separator) && (kernel_ran || progress.before > 0))
    return restart(line, "the kernel started over");
  if (reading.has(Sign::firmware) && kernel_ran && !boot_.is_suspended) {
    if (boot_.firmware_line && !resets_reported_ && !boot_.banners.empty())
      return restart(line, "the boot loader started over");
    boot_.over = true;
    boot_.firmware_line = boot_.firmware_line.value_or(line.number);
  }
  boot_.over = boot_.over || (reading.has(Sign::kexec) && kernel_ran);
  note_signs(line, reading);
  return std::nullopt;
}

void BootTracker::note_signs(const Line& line, const Reading& reading) {
  if (reading.has(Sign::chain_load)) {
    boot_.banners.clear();
    first_line_.reset();
  }
  if (reading.has(Sign::handover)) {
    boot_.has_handed_over = true;
    boot_.version_command.reset();
  }
  boot_.is_suspended =
      reading.has(Sign::suspend) || (boot_.is_suspended && !reading.has(Sign::resume));
  if (reading.has(Sign::console_switch)) {
    boot_.console_switch = line.number;
    boot_.has_full_console = boot_.has_full_console || !reading.words.empty();
  }
  if (reading.has(Sign::log_command) && !line.from_kernel && !reading.has(Sign::systemd))
    boot_.log_command = line.number;
  if (reading.has(Sign::version_command) && !line.from_kernel)
    boot_.version_command = line.number;
}

std::optional<BootTracker::Restart> BootTracker::observe_farewell(const Line& line,
                                                                  Progress progress) {
  if (!resets_reported_ && is_planned(line, progress)) {
    boot_ = {};
    return std::nullopt;
  }
  boot_.over = true;
  boot_.has_said_farewell = true;
  return Restart{resets_reported_ ? "the machine reset" : "the kernel restarted the system"};
}

std::optional<BootTracker::Restart> BootTracker::observe_banner(const Line& line,
                                                                const Reading& reading,
                                                                Progress progress) {
  const bool is_loader = reading.has(Sign::loader_banner);
  // After the handover it may be another version of the same loader, from the other slot.
  const auto is_same_program = [&](std::string_view banner) {
    return banner.starts_with(reading.words.substr(0, reading.words.find(' ')));
  };
  const bool is_again =
      boot_.banners.contains(reading.words) ||
      (is_loader &&
       (boot_.has_kernel || boot_.init_started || boot_.over ||
        (boot_.has_handed_over && std::ranges::any_of(boot_.banners, is_same_program))));
  const bool is_asked_for =
      !boot_.over && (boot_.is_suspended || is_just_after(line, boot_.version_command));
  std::optional<Restart> found;
  if (is_again && !is_asked_for) {
    // A script may print the loader's version, so under a running init it takes a second sign.
    const bool is_doubtful =
        is_loader && boot_.init_started && !boot_.over && !progress.is_ready && !line.from_kernel;
    if (progress.after > progress.before || is_planned(line, progress)) {
      boot_ = {};
    } else if (resets_reported_ || is_doubtful) {
      boot_.over = is_loader && (boot_.has_kernel || boot_.init_started);
      boot_.firmware_line = boot_.firmware_line.value_or(line.number);
    } else {
      found = restart(line, is_loader ? "the boot loader started over" : "the system started over");
    }
  }
  if (boot_.banners.size() < most_banners)
    boot_.banners.insert(reading.words);
  return found;
}

std::optional<BootTracker::Restart> BootTracker::observe_first_marker(const Line& line,
                                                                      bool is_ready) {
  const std::string_view message = trim(line.message());
  // A banner may have told of this boot already.
  const bool is_its_first = !std::exchange(boot_.has_first_marker, true) && is_told_;
  if (!first_line_) {
    first_line_ = kernel_version_.empty() ? message : "";
    return std::nullopt;
  }
  // A kernel shows its log again to a late console, and to dmesg.
  const bool may_be_replay = boot_.log_command || is_just_after(line, boot_.console_switch) ||
                             is_just_after(line, boot_.version_command) ||
                             (line.from_kernel && !kernel_version_.empty() && !is_ready);
  if (resets_reported_ || is_its_first || first_line_->empty() || may_be_replay ||
      rules_->allows(line))
    return std::nullopt;
  // Before ready, a line that differs in its numbers may be a count of progress.
  if (is_ready ? normalise(message) != normalise(*first_line_) : message != *first_line_)
    return std::nullopt;
  Restart found = restart(line, "the first stage came again");
  boot_.has_first_marker = true;
  return found;
}

bool BootTracker::is_restart(const Line& line, size_t stages) {
  const bool from_program = (boot_.stamped && !line.from_kernel) ||
                            (boot_.init_time && line.kernel_time > boot_.init_time);
  if (from_program || boot_.over)
    return !from_program;
  if (resets_reported_ || is_just_after(line, boot_.log_command))
    return false;
  if (boot_.init_started || boot_.doubted_banner)
    return true;
  boot_.is_explained = is_just_after(line, boot_.console_switch);
  if (!boot_.is_explained && stages > boot_.stages_at_banner)
    return true;
  // Only a kernel that is still on its boot console has a log to replay.
  if (!line.kernel_time || *line.kernel_time >= boot_.newest_stamp)
    return !boot_.is_explained && (!boot_.console_switch || boot_.has_full_console);
  boot_.doubted_banner = line.number;
  return false;
}

std::optional<BootTracker::Restart> BootTracker::observe_kernel(const Line& line,
                                                                const Reading& reading,
                                                                Progress progress) {
  // A banner that a stage waits for is meant: one kernel may load the next.
  const bool expected =
      (!boot_.has_kernel && !boot_.init_started && !boot_.over) || progress.after > progress.before;
  std::optional<Restart> found;
  if (!expected && is_restart(line, progress.before))
    found = restart(line, "the kernel started over");
  if (kernel_version_.empty())
    kernel_version_ = reading.words;
  if (expected || found)
    boot_ = {.banners = std::move(boot_.banners),
             .has_kernel = true,
             .has_first_marker = boot_.has_first_marker,
             .stamped = line.from_kernel,
             .stages_at_banner = progress.after,
             .console_switch = boot_.console_switch};
  else
    boot_.banner_repeated = true;
  return found;
}

std::optional<BootTracker::Restart> BootTracker::observe_init(const Line& line,
                                                              const Reading& reading) {
  boot_.init_started = true;
  boot_.stamped = boot_.stamped || line.from_kernel;
  if (!line.kernel_time || !reading.has(Sign::init_exec))
    return std::nullopt;
  // A replay repeats its stamps to the microsecond. So this was none, after all.
  const bool second_boot =
      boot_.banner_repeated && boot_.init_time && boot_.init_time != line.kernel_time;
  boot_.init_time = line.kernel_time;
  boot_.banner_repeated = false;
  if (!second_boot)
    return std::nullopt;
  return Restart{"the kernel started over", boot_.firmware_line.value_or(line.number)};
}

} // namespace bootfarm
