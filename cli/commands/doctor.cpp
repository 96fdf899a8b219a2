#include <unistd.h>

#include <fmt/core.h>

#include "cli/advice.hpp"
#include "cli/terminal.hpp"
#include "host/experiment/image_facts.hpp"
#include "host/qemu/architecture.hpp"
#include "host/experiment/sources.hpp"
#include "host/system.hpp"
#include "models/errors.hpp"
#include "reports/json.hpp"

namespace bootfarm {
namespace {

using Level = Advice::Level;

std::vector<Advice> inspect_host() {
  const HostInfo host = describe_host();
  std::vector<Advice> advice{
      {Level::ok, "host",
       fmt::format("{} cores and {} MiB free, with {} open files allowed", host.cores,
                   available_memory() / limits::mib, raise_descriptor_limit())}};
  if (host.load > host.cores)
    advice.push_back(
        {Level::warning, "load",
         fmt::format(
             "the load is {:.1f} on {} cores, which stretches boot times; use a quieter host",
             host.load, host.cores)});
  if (std::error_code unknown; fs::space(".", unknown).available < 1024 * limits::mib)
    advice.push_back(
        {Level::warning, "disk",
         "under 1 GiB is free here; put campaigns elsewhere with -o, or use --disk-budget"});
  advice.push_back({Level::ok, "kvm",
                    access("/dev/kvm", R_OK | W_OK) == 0
                        ? "there for guests of this host's architecture, with target.kvm = true"
                        : "not usable, so all guests are emulated"});
  return advice;
}

void inspect_emulators(std::vector<Advice>& advice) {
  bool any = false;
  for (const Architecture& arch : architectures) {
    const std::string name(arch.qemu);
    if (std::ranges::count(advice, name, &Advice::topic) > 0)
      continue;
    const auto program = find_program(name);
    any = any || program;
    const std::string version = program ? capture({*program, "--version"}, 10s).output : "";
    advice.push_back(program
                         ? Advice{Level::ok, name, version.substr(0, version.find('\n'))}
                         : Advice{Level::warning, name,
                                  fmt::format("missing; install it with: sudo apt-get install {}",
                                              arch.package)});
  }
  if (!any)
    advice.push_back(
        {Level::problem, "qemu", "no QEMU is on PATH, so only command targets can run"});
}

void inspect_subject(const Subject& subject, std::vector<Advice>& advice) {
  bool can_boot = true;
  for (Advice& trap :
       inspect_profile(subject.experiment->profile(), image_facts(*subject.experiment))) {
    can_boot = can_boot && trap.level != Level::problem;
    advice.push_back(std::move(trap));
  }
  if (!can_boot)
    return;
  say("booting once");
  try {
    const Trial trial(subject, {.runs = 1}, 1);
    for (Advice& found : explain_boot(subject, trial, trial.records().at(0)))
      advice.push_back(std::move(found));
  } catch (const HostError& error) {
    advice.push_back({Level::problem, "boot", error.what()});
  }
}

} // namespace

Exit doctor_command(const DoctorArguments& arguments) {
  std::vector<Advice> advice = inspect_host();
  if (arguments.profile)
    inspect_subject(prepare_subject(load_profile_source(*arguments.profile, arguments.overrides)),
                    advice);
  else
    inspect_emulators(advice);
  const bool sound =
      std::ranges::none_of(advice, [](const Advice& item) { return item.level == Level::problem; });
  Json checks = Json::array();
  for (const auto& [level, topic, text] : advice)
    checks.push_back({{"level", name_of(level)}, {"topic", topic}, {"message", text}});
  print(arguments.json ? json_line({{"ok", sound}, {"checks", checks}}) : advice_text(advice));
  if (sound)
    return Exit::success;
  return arguments.profile ? Exit::rejected : Exit::host_failed;
}

} // namespace bootfarm
