#include "models/profile/profile.hpp"

#include <set>

#include <fmt/format.h>

#include "models/profile/secrets.hpp"
#include "models/temporal/record.hpp"
#include "models/temporal/specification.hpp"
#include "models/text.hpp"

namespace bootfarm {
namespace {

/// Builds "key=value" lists. A default is left out, so that a new key keeps old fingerprints.
class Description {
public:
  Description& add(std::string_view key, std::string_view value) {
    if (!value.empty())
      text_ += fmt::format("{}{}={}", text_.empty() ? "" : " ", key, shell_quote(value));
    return *this;
  }

  Description& add(std::string_view key, const std::vector<std::string>& values) {
    for (const auto& value : values)
      add(key, value);
    return *this;
  }

  Description& add(std::string_view key, Duration value) {
    return add(key, fmt::format("{}s", to_seconds(value)));
  }

  const std::string& text() const { return text_; }

private:
  std::string text_;
};

std::string describe_stages(const std::vector<Stage>& stages) {
  Description all;
  for (const auto& stage : stages) {
    all.add("stage", stage.name).add("marker", stage.markers).add("deadline", stage.deadline);
    all.add("forbid", stage.forbid).add("send", send_digest(stage));
    all.add("echo", stage.echo ? "" : "no").add("optional", stage.optional ? "yes" : "");
    if (stage.repeat)
      all.add("repeat", *stage.repeat);
    // Reports show this text, and never the words that are typed.
    all.add("run", stage.run.empty() ? "" : fmt::format("{:08x}", id_of_name(stage.run)));
    if (stage.most_resets > 0)
      all.add("resets", fmt::format("{}-{}", stage.fewest_resets, stage.most_resets));
    all.add("allow", stage.allow).add("once", stage.once ? "yes" : "");
  }
  return all.text();
}

std::string describe_console(const Profile& profile) {
  const auto& console = profile.console;
  Description all;
  all.add("forbid", console.forbid).add("allow", console.allow);
  if (console.settle)
    all.add("settle", *console.settle);
  all.add("max_size", std::to_string(console.max_bytes));
  for (const auto kind : console.fail_on)
    all.add("fail_on", name_of(kind));
  for (const auto& bug : profile.gate.known)
    all.add("known", bug.signature);
  for (const auto& rule : profile.rules) {
    all.add("rule", rule.name).add("pattern", rule.pattern);
    all.add("class", name_of(rule.failure_class));
    all.add("stage", rule.stage ? profile.stages[*rule.stage].name : "");
  }
  return all.text();
}

std::string describe_measures(const std::vector<Measure>& measures) {
  Description all;
  const auto limit = [](std::optional<double> value) {
    return value ? fmt::format("{}", *value) : "";
  };
  for (const Measure& measure : measures) {
    all.add("measure", measure.terms.name).add("pattern", measure.pattern);
    all.add("min", limit(measure.min)).add("max", limit(measure.max));
    all.add("optional", measure.optional ? "yes" : "");
  }
  return all.text();
}

std::string describe_checks(const Checks& checks) {
  Description all;
  all.add("require", checks.require).add("ignore", checks.ignore).add("deadline", checks.deadline);
  for (const auto& check : checks.commands)
    all.add("check", check.name).add("command", check.command);
  for (const auto& probe : checks.probes)
    all.add("probe", probe.name).add("command", probe.command);
  return all.text();
}

} // namespace

std::string Profile::origin(const std::string& target_key) const {
  auto found = origins.find(target_key);
  if (found == origins.end())
    found = origins.find("");
  return found == origins.end() ? name : found->second;
}

std::vector<std::string> Profile::stage_names() const {
  std::vector<std::string> result;
  result.reserve(stages.size());
  for (const auto& stage : stages)
    result.push_back(stage.name);
  return result;
}

std::vector<std::string> Profile::property_names() const {
  return specification ? specification->property_names() : std::vector<std::string>{};
}

std::vector<std::string> Profile::check_names() const {
  std::vector<std::string> result;
  for (size_t check = 0; check < shell_checks() + probes(); ++check)
    if (!is_for_measure(check))
      result.push_back(step_name(check));
  for (const std::string& required : checks ? checks->require : Words{})
    if (std::ranges::count(result, required) == 0)
      result.push_back(required);
  return result;
}

const std::string& Profile::step_name(size_t check) const {
  return check < shell_checks() ? checks.value().commands[check].name
                                : checks.value().probes.at(check - shell_checks()).name;
}

void Profile::drop_measure_commands() {
  if (checks)
    std::erase_if(checks->commands, [](const ShellCheck& check) { return check.is_for_measure; });
}

size_t Profile::step_from(size_t step, bool is_again) const {
  while (is_again && step < stages.size() && stages[step].once)
    ++step;
  return step;
}

size_t Profile::last_awaited(size_t stage, bool is_again) const {
  while (stage < stages.size() && stages[stage].optional &&
         step_from(stage + 1, is_again) < stages.size())
    stage = step_from(stage + 1, is_again);
  return stage;
}

bool Profile::plans_resets() const {
  return cycle.boots > 1 || recovery > 0U || resets_itself();
}

bool Profile::resets_itself() const {
  return (cycle.boots > 1 && !cycle.send.empty()) || (recovery && power_cut.value().resets > 0) ||
         std::ranges::any_of(stages, [](const Stage& stage) { return stage.most_resets > 0; });
}

bool Profile::types() const {
  return shell_checks() > 0 || steers() || !cycle.send.empty() ||
         std::ranges::any_of(
             stages, [](const Stage& stage) { return stage.types() || !stage.run.empty(); });
}

bool Profile::asks_for_daemon_reports() const {
  // Some kernels take only 512 bytes of a command line.
  constexpr size_t longest_append = 330;
  return console.services && !target.keeps_bootargs && !target.is_microcontroller() &&
         (!target.kernel.empty() || target.reference) && target.append.size() <= longest_append &&
         target.append.find("systemd.journald.") == std::string::npos;
}

void Profile::allow_for_faults() {
  double added_s = 0;
  double factor = 1;
  for (const Fault& fault : faults) {
    added_s += to_seconds(action_of(fault).extends_by);
    factor *= action_of(fault).stretches_by;
  }
  if (added_s == 0 && factor == 1)
    return;
  const auto extend = [&](Duration& deadline) {
    deadline = from_seconds(
        std::min(to_seconds(deadline) * factor + added_s, to_seconds(limits::longest_duration)));
  };
  for (Stage& stage : stages)
    extend(stage.deadline);
  if (checks)
    extend(checks->deadline);
  extend(cycle.deadline);
}

bool Profile::steers() const {
  return specification && !specification->rules.empty();
}

std::vector<std::string> Profile::fault_descriptions() const {
  std::vector<std::string> result;
  result.reserve(faults.size());
  for (const Fault& fault : faults)
    result.push_back(describe(fault, stage_names()));
  return result;
}

FingerprintParts judging_parts(const Profile& profile) {
  FingerprintParts parts{{"stages", describe_stages(profile.stages)},
                         {"console", describe_console(profile)}};
  if (!profile.console.services)
    parts["services"] = "unchecked";
  if (const Cycle& cycle = profile.cycle; cycle.boots > 1)
    parts["cycle"] = Description()
                         .add("boots", std::to_string(cycle.boots))
                         .add("by", name_of(cycle.by))
                         .add("send", send_digest({.send = cycle.send}))
                         .add("deadline", cycle.deadline)
                         .text();
  if (profile.recovery)
    parts["recovery"] = fmt::format("resets={}", profile.power_cut.value().resets);
  if (profile.checks)
    parts["checks"] = describe_checks(*profile.checks);
  if (!profile.measures.empty())
    parts["measures"] = describe_measures(profile.measures);
  return parts;
}

std::vector<std::string> differences(const FingerprintParts& left, const FingerprintParts& right) {
  std::vector<std::pair<std::string, std::string>> unmatched;
  std::set_symmetric_difference(left.begin(), left.end(), right.begin(), right.end(),
                                std::back_inserter(unmatched), [](const auto& a, const auto& b) {
                                  return std::tie(a.first, a.second) < std::tie(b.first, b.second);
                                });
  std::set<std::string> keys;
  for (const auto& part : unmatched)
    keys.insert(part.first);
  return {keys.begin(), keys.end()};
}

} // namespace bootfarm
