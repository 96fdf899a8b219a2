#include "parsers/profile/profile_writer.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "models/text.hpp"

namespace bootfarm {
namespace {

/// JSON's strings are TOML's too.
std::string in_quotes(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string quoted_pattern(const std::string& pattern) {
  return pattern.find_first_of("'\n") == std::string::npos && printable(pattern) == pattern
             ? "'" + pattern + "'"
             : in_quotes(pattern);
}

std::string toml_list(const std::vector<std::string>& texts,
                      std::string (*quote)(const std::string&)) {
  std::vector<std::string> items;
  std::transform(texts.begin(), texts.end(), std::back_inserter(items), quote);
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string write_board(const Board& board) {
  return fmt::format(
      "[[target.board]] # repeat this table for each board of a pool\n"
      "name = {}\nserial = {}\nbaud = {}\npower_on = {}\npower_off = {}\n{}"
      "off_time = \"{}s\" # long enough for its capacitors to empty\n",
      in_quotes(board.name), in_quotes(board.serial), board.baud,
      toml_list(board.power_on, in_quotes), toml_list(board.power_off, in_quotes),
      board.flash.empty() ? "" : fmt::format("flash = {}\n", toml_list(board.flash, in_quotes)),
      to_seconds(board.off_time));
}

std::string write_target(const Target& target) {
  if (!target.boards.empty())
    return write_board(target.boards.front());
  std::string text = "[target] # paths are relative to this file\n";
  const auto add = [&](std::string_view key, const std::string& value) {
    if (!value.empty())
      text += fmt::format("{} = {}\n", key, in_quotes(value));
  };
  add("arch", std::string(target.arch->name));
  add("qemu", target.qemu);
  add("machine", target.machine);
  add("cpu", target.cpu);
  if (!target.is_microcontroller())
    add("memory", target.memory_bytes > 0 ? fmt::format("{}M", target.memory_bytes / limits::mib)
                                          : "default");
  add("bios", target.bios);
  add("kernel", target.kernel);
  add("initrd", target.initrd.value_or(""));
  add("dtb", target.dtb);
  add("append", target.append);
  if (target.keeps_bootargs)
    text += "append = false # the kernel or its device tree has the command line\n";
  std::vector<std::string> disks;
  disks.reserve(target.disks.size());
  for (const Disk& disk : target.disks)
    disks.push_back(disk.file);
  if (!disks.empty())
    text += fmt::format("disk = {} # never written to\n", toml_list(disks, in_quotes));
  if (target.smp != 1)
    text += fmt::format("smp = {}\n", target.smp);
  if (target.clock != RunClock::host)
    text += "clock = \"guest\" # times are the guest's, so a busy host causes no timeout\n";
  if (target.kvm)
    text += "kvm = true\n";
  if (!target.args.empty())
    text += fmt::format("args = {}\n", toml_list(target.args, in_quotes));
  return text;
}

} // namespace

std::string write_profile(const Profile& profile, const std::string& heading,
                          const std::vector<std::string>& stage_comments) {
  std::string text = fmt::format("{}name = {}\n\n{}", heading, in_quotes(profile.name),
                                 write_target(profile.target));
  for (size_t i = 0; i < profile.stages.size(); ++i) {
    const Stage& stage = profile.stages[i];
    text += fmt::format("\n# {}\n[[stage]]\nname = {}\nmarker = {}\ndeadline = \"{}s\"\n",
                        stage_comments.at(i), in_quotes(stage.name),
                        quoted_pattern(stage.markers.front()), to_seconds(stage.deadline));
    if (!stage.send_env.empty())
      text += fmt::format("send_env = {}\n", in_quotes(stage.send_env));
    else if (!stage.send.empty())
      text += fmt::format("send = {}\n", in_quotes(stage.send));
    if (stage.optional)
      text += "optional = true\n";
  }
  text += "\n[console] # panics, crashes, lockups and failed services fail a run by themselves\n";
  if (!profile.console.allow.empty())
    text += fmt::format("allow = {}\n", toml_list(profile.console.allow, quoted_pattern));
  text +=
      "# forbid = ['watchdog expired']\n# fail_on = [\"warning\"]\n# settle = \"2s\" # keep "
      "listening after ready\n\n";
  if (profile.checks && (!profile.checks->require.empty() || profile.shell_checks() == 0))
    text += fmt::format("[checks] # the TAP results that the image prints\nrequire = {}\n\n",
                        toml_list(profile.checks->require, in_quotes));
  if (profile.shell_checks() > 0)
    text +=
        "[checks.commands] # each passes with status 0; add those that show your product at work\n";
  for (size_t i = 0; i < profile.shell_checks(); ++i)
    text += fmt::format("{} = {}\n", profile.checks->commands[i].name,
                        in_quotes(profile.checks->commands[i].command));
  if (!profile.checks)
    text +=
        "# For smoke checks, give the login stage a send, add a last stage for the shell's "
        "prompt,\n"
        "# and list commands:\n# [checks.commands]\n# proc = \"test -r /proc/version\"\n";
  return text + "\n[gate] # takes 299 runs without a failure; see `bootfarm plan`\np_min = 0.99\n";
}

} // namespace bootfarm
