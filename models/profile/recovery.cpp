#include "models/profile/recovery.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace bootfarm {
namespace {

/// Whether what a stage types is a command for a shell or a boot loader, and no part of a login.
bool types_command(const Stage& stage) {
  const auto is_prompt = [](std::string_view marker) {
    if (marker.ends_with('$') && !marker.ends_with("\\$"))
      marker.remove_suffix(1);
    marker = marker.substr(0, marker.find_last_not_of(" ?*+]") + 1);
    return !marker.empty() && std::string_view("#$>").find(marker.back()) != std::string_view::npos;
  };
  return !stage.run.empty() || std::ranges::any_of(stage.markers, is_prompt);
}

bool logs_in(const Stage& stage) {
  return !stage.send_env.empty() ||
         std::ranges::any_of(stage.markers, [](const std::string& marker) {
           const std::string text = lower_case(marker);
           return std::ranges::any_of(
               std::array{"login", "assword", "enter"},
               [&](const char* word) { return text.find(word) != std::string::npos; });
         });
}

std::vector<Stage> recovery_stages(std::vector<Stage> stages, size_t from) {
  // A cut during the very first boot is survived if that boot can be done again, up to where the
  // profile does something that could mend the disk.
  if (from == 0)
    for (from = 1; from < stages.size(); ++from)
      if (stages[from].most_resets > 0 || !stages[from].run.empty() ||
          (stages[from - 1].types() && types_command(stages[from - 1])))
        break;
  // What the last of them types would start the update again, unless it leads to the shell.
  if (Stage& last = stages[from - 1];
      types_command(last) ||
      !(logs_in(last) || from == stages.size() || !stages[from].run.empty())) {
    last.send = last.send_env = "";
    last.repeat.reset();
  }
  stages.resize(from);
  stages.back().optional = false;
  return stages;
}

} // namespace

Profile recovery_profile(Profile profile, CutMethod method) {
  const PowerCut cut = profile.power_cut.value();
  auto stages = recovery_stages(profile.stages, cut.from);
  if (method == CutMethod::recorded)
    profile.stages.clear();
  profile.recovery = profile.stages.size();
  for (Stage& stage : stages) {
    stage.name += method == CutMethod::live ? " after the cut" : "";
    profile.stages.push_back(std::move(stage));
  }
  std::erase_if(profile.rules,
                [&](const Rule& rule) { return rule.stage >= profile.stages.size(); });
  Checks checks{.ignore = profile.checks.value_or(Checks{}).ignore,
                .commands = cut.verify,
                .deadline = profile.check_deadline()};
  for (const PowerCut::Promise& promise : cut.durable)
    checks.commands.push_back(
        {fmt::format("durable {}", checks.commands.size() - cut.verify.size() + 1), promise.check});
  profile.checks = std::move(checks);
  profile.cycle = {.by = Cycle::By::power, .deadline = profile.cycle.deadline};
  profile.gate = {.confidence = profile.gate.confidence};
  profile.measures.clear();
  profile.specification = nullptr;
  profile.faults.clear();
  profile.checkpoint.reset();
  for (Board& board : profile.target.boards)
    board.reflash = true;
  return profile;
}

} // namespace bootfarm
