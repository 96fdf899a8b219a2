#include "parsers/console/boot_tracker.hpp"

#include "models/text.hpp"
#include "parsers/console/dialects/dialect.hpp"
#include "parsers/signature.hpp"

namespace bootfarm {
namespace {

/// What any dialect has for one sign.
Pattern any_sign(const char* Dialect::Signs::*sign) {
  std::vector<std::string> sources;
  for (const Dialect& dialect : dialects())
    if (dialect.signs.*sign != nullptr)
      sources.emplace_back(dialect.signs.*sign);
  return Pattern::any_of(sources);
}

struct Signs {
  Pattern banner = any_sign(&Dialect::Signs::banner);
  Pattern init = any_sign(&Dialect::Signs::init);
  Pattern init_exec = any_sign(&Dialect::Signs::init_exec);
  Pattern console_switch = any_sign(&Dialect::Signs::console_switch);
  Pattern log_command = any_sign(&Dialect::Signs::log_command);
  Pattern firmware = any_sign(&Dialect::Signs::firmware);
  Pattern farewell = any_sign(&Dialect::Signs::farewell);
  Pattern power_down = any_sign(&Dialect::Signs::power_down);
};

const Signs& signs() {
  static const Signs all;
  return all;
}

// The banner is among a log's first lines, so its replay follows its cause closely.
constexpr uint64_t lines_to_banner = 8;

bool is_just_after(const Line& line, std::optional<uint64_t> cause) {
  return cause && line.number - *cause <= lines_to_banner;
}

} // namespace

std::vector<std::string> BootTracker::patterns() {
  return {signs().banner.source(),      signs().init.source(),     signs().console_switch.source(),
          signs().log_command.source(), signs().firmware.source(), signs().farewell.source(),
          signs().power_down.source()};
}

bool BootTracker::observe(const Line& line, size_t stages_before, size_t stages_after) {
  if (line.find(signs().banner))
    return observe_banner(line, stages_before, stages_after);
  if (line.find(signs().init))
    return observe_init(line);
  if (line.find(signs().console_switch)) {
    boot_.console_switch = line.number;
  } else if (const bool is_farewell = line.find(signs().farewell).has_value();
             is_farewell || line.find(signs().firmware)) {
    boot_.over = !kernel_version_.empty() || boot_.init_started;
    if (boot_.over && !is_farewell && !boot_.firmware_line)
      boot_.firmware_line = line.number;
  } else if (!line.from_kernel && line.find(signs().log_command)) {
    boot_.log_command = line.number;
  }
  return false;
}

bool BootTracker::may_begin_boot(const Line& line) const {
  return !boot_.firmware_line &&
         (line.find(signs().banner) || line.find(signs().firmware) || line.find(signs().farewell));
}

bool BootTracker::is_power_down(const Line& line) {
  return line.find(signs().power_down).has_value();
}

bool BootTracker::repeats_first_line(const Line& line, bool is_ready) {
  const std::string_view message = trim(line.message());
  if (!first_line_) {
    first_line_ = kernel_version_.empty() ? message : "";
    return false;
  }
  // A kernel shows its log again to a late console, and to dmesg.
  const bool may_be_replay = boot_.log_command || is_just_after(line, boot_.console_switch) ||
                             (line.from_kernel && !kernel_version_.empty() && !is_ready);
  if (resets_reported_ || first_line_->empty() || may_be_replay)
    return false;
  // Before ready, a line that differs in its numbers may be a count of progress.
  return is_ready ? normalise(message) == normalise(*first_line_) : message == *first_line_;
}

bool BootTracker::is_restart(const Line& line, size_t stages) const {
  const bool from_program = (boot_.stamped && !line.from_kernel) ||
                            (boot_.init_time && line.kernel_time > boot_.init_time);
  if (from_program || boot_.over)
    return !from_program;
  if (resets_reported_ || is_just_after(line, boot_.log_command))
    return false;
  if (boot_.init_started)
    return true;
  return stages > boot_.stages_at_banner && !is_just_after(line, boot_.console_switch);
}

bool BootTracker::observe_banner(const Line& line, size_t stages_before, size_t stages_after) {
  static const Pattern leading_marks(R"(^\W+)");
  const bool first = kernel_version_.empty();
  // A banner that a stage waits for is meant: one kernel may load the next.
  const bool expected = (first && !boot_.init_started) || stages_after > stages_before;
  const bool restart = !expected && is_restart(line, stages_before);
  if (first)
    kernel_version_ = clip(
        trim(leading_marks.replace(
            std::string(line.text.substr(line.find(signs().banner).value_or(Span{}).begin)), "")),
        512);
  if (expected || restart)
    boot_ = {.stamped = line.from_kernel, .stages_at_banner = stages_after};
  else
    boot_.banner_repeated = true;
  return restart;
}

bool BootTracker::observe_init(const Line& line) {
  boot_.init_started = true;
  boot_.stamped = boot_.stamped || line.from_kernel;
  if (!line.kernel_time || !line.find(signs().init_exec))
    return false;
  // A replay repeats its stamps to the microsecond. So this was none, after all.
  const bool second_boot =
      boot_.banner_repeated && boot_.init_time && boot_.init_time != line.kernel_time;
  boot_.init_time = line.kernel_time;
  boot_.banner_repeated = false;
  return second_boot;
}

} // namespace bootfarm
