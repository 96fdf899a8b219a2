#include "parsers/advice/traps.hpp"

#include <utility>

#include <fmt/core.h>

#include "parsers/pattern.hpp"

namespace bootfarm {
namespace {

using Level = Advice::Level;

bool any_line(const std::vector<std::string>& lines, const char* source) {
  const Pattern pattern(source);
  return std::any_of(lines.begin(), lines.end(),
                     [&](const auto& line) { return pattern.matches(line); });
}

struct Symptom {
  const char* pattern;
  const char* topic;
  const char* text;
};

constexpr std::array symptoms{
    Symptom{"Out of memory|deadlocked on memory|page allocation failure|Initramfs unpacking "
            "failed: write error|Failed to allocate .*(?:bytes|memory)",
            "memory", "the guest has too little memory; raise target.memory"},
    Symptom{"Initramfs unpacking failed: (?:invalid magic|junk|.*compress)", "initrd",
            "the kernel cannot unpack the initrd; use a compression that it is built for"},
    Symptom{"Unable to mount root fs|Waiting for root device|Gave up waiting for root|No root "
            "device specified",
            "root",
            "the kernel finds no root; check root= in target.append, and that the kernel or its "
            "initrd has drivers for the disk's interface and file system"},
    Symptom{R"(\(error -8\))", "architecture",
            "init is no program for this kernel; the root is for the wrong architecture"},
    Symptom{"No working init found|Requested init .* failed", "init",
            "the root has no init that runs; check /init or /sbin/init, its libraries, and init= "
            "in target.append"},
};

void inspect_deadlines(const Profile& profile, const Outcome& outcome,
                       std::vector<Advice>& advice) {
  Duration before{};
  for (size_t i = 0; i < outcome.stage_times.size(); ++i) {
    const Duration took = outcome.stage_times[i] - std::exchange(before, outcome.stage_times[i]);
    const Stage& stage = profile.stages[i];
    if (took * 2 > stage.deadline)
      advice.push_back(
          {Level::warning, "deadline",
           fmt::format("stage '{}' took {} of its {}, so a busy host will time it out; allow three "
                       "times as long",
                       stage.name, format_duration(took), format_duration(stage.deadline))});
  }
  if (outcome.late_by)
    advice.push_back(
        {Level::problem, "deadline",
         fmt::format(
             "the guest is slow, not hung: the marker came {} after its deadline; raise that",
             format_duration(*outcome.late_by))});
}

} // namespace

std::vector<Advice> inspect_profile(const Profile& profile, const ImageFacts& facts) {
  static const Pattern slow_cpu(R"(^max(?:,|$))");
  static const Pattern cheap_pauth("pauth-impdef=on|pauth=off");
  static const Pattern muted(R"((?:^|\s)(quiet|loglevel=[0-6])(?:\s|$))");
  static const Pattern last_console(R"((?:^|.*\s)console=([^\s,]+))");
  const Target& target = profile.target;
  std::vector<Advice> advice;
  if (target.arch == nullptr)
    return advice;
  const bool runs_on_wider = facts.kernel_arch != nullptr &&
                             facts.kernel_arch->name == target.arch->also_runs &&
                             (target.is_microcontroller() || !target.cpu.empty() ||
                              target.arch->has_only_generic_machines);
  if (facts.kernel_arch != nullptr && facts.kernel_arch != target.arch && !runs_on_wider &&
      !target.arch->machine.empty())
    advice.push_back({Level::problem, "architecture",
                      fmt::format("wrong architecture: the kernel is for {0}, and target.arch is "
                                  "{1}; set arch = \"{0}\"",
                                  facts.kernel_arch->name, target.arch->name)});
  if (target.arch->has_pointer_authentication && !target.kvm && slow_cpu.matches(target.cpu) &&
      !cheap_pauth.matches(target.cpu))
    advice.push_back(
        {Level::warning, "cpu",
         "-cpu max emulates pointer authentication, which makes a boot about three times as slow; "
         "set cpu = \"max,pauth-impdef=on\" or \"cortex-a53\""});
  if (const auto found = muted.groups(target.append); !found.empty())
    advice.push_back({Level::warning, "log level",
                      fmt::format("'{}' in target.append hides kernel messages, its markers and, "
                                  "below level 5, its warnings; use loglevel=7",
                                  found[1])});
  const bool is_generic = target.machine.empty() || target.machine.starts_with("virt");
  if (const auto found = last_console.groups(target.append);
      is_generic && !found.empty() && !target.console().empty() &&
      found[1] != profile.target.arch->console)
    advice.push_back(
        {Level::warning, "console",
         fmt::format("programs write to the last console=, which is {}, and bootfarm "
                     "hears {}; put console={} last",
                     found[1], profile.target.arch->console, profile.target.arch->console)});
  // An initrd unpacks to about three times its size, into a root that may take half the memory.
  if (const uint64_t needed = facts.kernel_bytes + 5 * facts.initrd_bytes + 16 * limits::mib;
      target.memory_bytes > 0 && needed > target.memory_bytes)
    advice.push_back({Level::warning, "memory",
                      fmt::format("{}M is likely too little memory for this kernel and initrd; set "
                                  "target.memory to {}M or more",
                                  target.memory_bytes / limits::mib, needed / limits::mib + 1)});
  return advice;
}

std::vector<Advice> inspect_boot(const Profile& profile, const Outcome& outcome,
                                 const std::vector<std::string>& lines) {
  std::vector<Advice> advice;
  inspect_deadlines(profile, outcome, advice);
  if (outcome.verdict == Verdict::pass)
    return advice;
  for (const Symptom& symptom : symptoms)
    if (any_line(lines, symptom.pattern))
      advice.push_back({Level::problem, symptom.topic, symptom.text});
  const bool has_banner = any_line(lines, R"(Linux version \d)");
  // OpenSBI speaks even when the kernel does not.
  const bool only_firmware = !has_banner && !lines.empty() && lines.back().starts_with("Boot HART");
  if (!profile.target.command.empty() && !outcome.had_output)
    advice.push_back(
        {Level::problem, "console",
         "the console is silent; the command must write it, unbuffered, to standard output"});
  else if (!profile.target.boards.empty() && !outcome.had_output)
    advice.push_back(
        {Level::problem, "console",
         "the port is silent; check that power_on switches this board, and its wiring"});
  else if (profile.target.arch != nullptr && (!outcome.had_output || only_firmware))
    advice.push_back(
        {Level::problem, "console",
         fmt::format("the kernel's console is silent; it needs console={} and that "
                     "port's driver built in, enough memory, and an "
                     "image that QEMU can boot (zImage on armv7); add earlycon to "
                     "target.append to hear its start",
                     profile.target.console().empty() ? "PORT" : profile.target.console())});
  else if (!has_banner && !profile.target.kernel.empty() && outcome.stage_times.empty())
    advice.push_back({Level::warning, "log level",
                      "the kernel's banner did not show, so its log level may hide markers and "
                      "warnings; add loglevel=7 to target.append"});
  return advice;
}

} // namespace bootfarm
