#include "models/powercut/recovery.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace bootfarm {
namespace {

std::vector<Stage> recovery_stages(std::vector<Stage> stages, size_t from) {
  // A cut during the very first boot is survived if that boot can be done again.
  if (from == 0) {
    stages.erase(std::find_if(stages.begin() + 1, stages.end(),
                              [](const Stage& stage) { return stage.most_resets > 0; }),
                 stages.end());
    return stages;
  }
  // What the last of them types would start the update again, unless a `run` stage does that.
  if (stages[from].run.empty()) {
    Stage& last = stages[from - 1];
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
  profile.specification = nullptr;
  profile.faults.clear();
  profile.checkpoint.reset();
  for (Board& board : profile.target.boards)
    board.reflash = true;
  return profile;
}

} // namespace bootfarm
