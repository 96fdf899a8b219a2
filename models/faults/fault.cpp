#include "models/faults/fault.hpp"

#include <fmt/core.h>

#include "models/statistics/random.hpp"

namespace bootfarm {

const FaultTraits& traits_of(FaultKind kind) {
  using enum FailureClass;
  static const std::array<FaultTraits, names<FaultKind>.size()> all{{
      {true, {"stage"}, {missing_marker}, "make that stage's marker match one line only"},
      {true,
       {"delay"},
       {timeout},
       "add a stage that only a program can reach, or shorten its deadline"},
      {true,
       {"stage", "delay"},
       {panic},
       "add a last stage that only a program can reach, such as the login prompt"},
      {true,
       {},
       {check_failed, missing_marker},
       "add a check that reads /proc, such as proc = \"test -r /proc/version\" under "
       "[checks.commands], or count the image's own TAP result for it under [checks]"},
      {true,
       {"path"},
       {check_failed},
       "add a check that uses the broken path under [checks.commands], or add [checks] so that the "
       "image's own TAP results count"},
      {false, {"stage", "delay"}, {reboot}, "add a later stage, or a console.settle"},
      {false, {"stage", "delay"}, {timeout}, "add a later stage that the guest has to reach"},
      {false, {"stage", "delay", "rate"}, {}, ""},
      {false, {"memory"}, {}, ""},
      {false,
       {"disk", "sector"},
       {panic, timeout, check_failed, missing_marker, forbidden_message},
       "add 'I/O error' to console.forbid, or a check that reads that disk"},
  }};
  return all.at(static_cast<size_t>(kind));
}

std::string describe(const Fault& fault, const std::vector<std::string>& stages) {
  std::string text(name_of(fault.kind));
  char separator = ':';
  const auto put = [&](bool is_set, std::string_view key, const std::string& value) {
    if (!is_set)
      return;
    text += fmt::format("{}{}=", separator, key);
    for (const char c : value)
      text.append(c == ',' ? 2 : 1, c);
    separator = ',';
  };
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

std::optional<FaultKind> kind_of(std::string_view description) {
  return from_name<FaultKind>(description.substr(0, description.find(':')));
}

unsigned draw_faults(const std::vector<Fault>& faults, uint64_t seed) {
  // Not the run's seed itself, which the guest and the disk budget draw from.
  Random random(~seed);
  unsigned drawn = 0;
  for (size_t i = 0; i < faults.size(); ++i)
    drawn |= random.uniform() < faults[i].probability ? 1U << i : 0U;
  return drawn;
}

std::vector<size_t> removed_markers(const std::vector<Fault>& faults, unsigned drawn) {
  std::vector<size_t> stages;
  for (size_t i = 0; i < faults.size(); ++i)
    if ((drawn >> i & 1U) != 0 && faults[i].kind == FaultKind::marker_removal)
      stages.push_back(faults[i].stage.value());
  return stages;
}

} // namespace bootfarm
