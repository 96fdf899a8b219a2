#include "models/faults/fault.hpp"

#include <fmt/core.h>

namespace bootfarm {

// Each has its definition in a file of this folder.
FaultType marker_removal_fault(), pid1_delay_fault(), panic_fault(), proc_mount_fault(),
    check_fault(), reset_fault(), freeze_fault(), noise_fault(), low_memory_fault(),
    disk_error_fault(), power_cut_fault(), program_delay_fault(), program_list_fault(),
    disk_delay_fault(), cpu_speed_fault();

const std::vector<FaultType>& fault_types() {
  static const std::vector all{marker_removal_fault(), pid1_delay_fault(), panic_fault(),
                               proc_mount_fault(),     check_fault(),      reset_fault(),
                               freeze_fault(),         noise_fault(),      low_memory_fault(),
                               disk_error_fault(),     power_cut_fault(),  program_delay_fault(),
                               program_list_fault(),   disk_delay_fault(), cpu_speed_fault()};
  return all;
}

std::vector<std::string_view> fault_names() {
  std::vector<std::string_view> all(fault_types().size());
  std::ranges::transform(fault_types(), all.begin(), &FaultType::name);
  return all;
}

const FaultType* find_fault_type(std::string_view description) {
  const auto found = std::ranges::find(fault_types(), description.substr(0, description.find(':')),
                                       &FaultType::name);
  return found == fault_types().end() ? nullptr : &*found;
}

std::string describe(const Fault& fault, const std::vector<std::string>& stages) {
  std::string text(fault.type->name);
  char separator = ':';
  const auto put = [&](bool is_set, std::string_view key, const std::string& value) {
    if (!is_set)
      return;
    text += fmt::format("{}{}=", separator, key);
    for (const char c : value)
      text.append(c == ',' ? 2 : 1, c);
    separator = ',';
  };
  put(!fault.program.empty(), "program", fault.program);
  put(fault.start > 1, "start", std::to_string(fault.start));
  put(fault.factor > 0, "factor", fmt::format("{}", fault.factor));
  put(fault.stage.has_value(), "stage", fault.stage ? stages.at(*fault.stage) : "");
  put(fault.delay.has_value(), "delay", fmt::format("{}s", to_seconds(fault.delay.value_or(0s))));
  put(!fault.path.empty(), "path", fault.path);
  put(fault.rate > 0, "rate", fmt::format("{}", fault.rate));
  put(fault.memory_bytes > 0, "memory", fmt::format("{}M", fault.memory_bytes >> 20U));
  put(fault.disk > 0, "disk", std::to_string(fault.disk));
  put(fault.sector.has_value(), "sector", std::to_string(fault.sector.value_or(0)));
  put(fault.probability < 1, "probability", fmt::format("{}", fault.probability));
  return text;
}

} // namespace bootfarm
