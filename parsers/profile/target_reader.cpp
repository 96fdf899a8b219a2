#include "parsers/profile/target_reader.hpp"

#include <fmt/format.h>

#include "parsers/pattern.hpp"
#include "parsers/profile/board_reader.hpp"

namespace bootfarm {
namespace {

const std::vector<std::string_view>& qemu_keys() {
  static const std::vector<std::string_view> keys{
      "arch",   "reference", "kernel",  "initrd",     "dtb",    "bios",    "disk",
      "append", "machine",   "cpu",     "memory",     "smp",    "network", "kvm",
      "qemu",   "args",      "symbols", "checkpoint", "forward"};
  return keys;
}

std::vector<std::string_view> target_keys() {
  auto keys = qemu_keys();
  keys.insert(keys.end(), {"command", "board", "inputs", "clock"});
  return keys;
}

Table target_table(const Value& value) {
  return {value, "[target]", target_keys()};
}

const Architecture* read_arch(const Value& value) {
  static const Pattern word(R"(^[\w-]+$)");
  return word.matches(value.text()) ? &any_architecture(value.text())
                                    : &architectures().at(value.choice(architecture_names()));
}

Disk read_disk(const Value& value) {
  if (!value.node().is_table())
    return {value.text()};
  const Table table(value, "a disk", {"file", "folder", "interface", "format"});
  const auto folder = table.find("folder");
  if (folder && (table.find("file") || table.find("format")))
    folder->fail("a folder becomes a read-only ext2 disk, so it takes no file and no format");
  Disk disk{.file = (folder ? *folder : table.require("file", R"("rootfs.ext4")")).text(),
            .is_folder = folder.has_value()};
  table.read("interface", disk.interface, &Value::name<DiskInterface>);
  if (const auto format = table.find("format"))
    disk.format = format->choice({"raw", "qcow2"}) == 0 ? "raw" : "qcow2";
  return disk;
}

bool read_network(const Value& value) {
  if (!value.node().is_string())
    return value.flag();
  return value.choice({"none", "off", "false", "isolated", "restricted", "user", "on", "true"}) > 2;
}

/// It is the value of one QEMU option, and stays that.
std::string read_model(const Value& value) {
  static const Pattern another_option(R"((?:^|\s)-)");
  static const Pattern boot_key(R"((?:^|,)(kernel|initrd|append|dtb|firmware)=)");
  std::string text = value.text();
  if (another_option.matches(text))
    value.fail("this is a name with its properties; give QEMU's options in target.args");
  if (const auto found = boot_key.groups(text); !found.empty())
    value.fail(fmt::format("give {}= as target.{}, so that it is part of the fingerprint", found[1],
                           found[1] == "firmware" ? "bios" : found[1]));
  return text;
}

void read_qemu(const Table& table, Target& target) {
  target.arch =
      read_arch(table.require("arch", R"("aarch64", or give a command or a board instead)"));
  table.read("reference", target.reference, &Value::flag);
  table.read("kernel", target.kernel, &Value::text);
  table.read("initrd", target.initrd, &Value::text);
  table.read("dtb", target.dtb, &Value::text);
  table.read("bios", target.bios, &Value::text);
  if (const auto append = table.find("append");
      append && append->node().is_boolean() && !append->flag())
    target.keeps_bootargs = true;
  else if (append)
    target.append = append->text();
  table.read("machine", target.machine, read_model);
  table.read("cpu", target.cpu, read_model);
  // Only the architectures whose machines are known get a size from here.
  if (!target.arch->shares_console && !target.is_generic())
    target.memory_bytes = 0;
  table.read("memory", target.memory_bytes, [](const Value& v) {
    return v.node().value_or(std::string_view()) == "default" ? 0 : v.size(limits::mib);
  });
  table.read("smp", target.smp,
             [](const Value& v) { return static_cast<unsigned>(v.integer(1, 512)); });
  table.read("network", target.network, read_network);
  for (const Value& port : table.list("forward"))
    if (const auto number = static_cast<uint16_t>(port.integer(1, UINT16_MAX));
        std::ranges::count(target.forward, number) == 0)
      target.forward.push_back(number);
  table.read("kvm", target.kvm, &Value::flag);
  table.read("qemu", target.qemu, &Value::text);
  table.read("args", target.args, &Value::words);
  table.read("symbols", target.symbols, &Value::text);
  for (const Value& disk : table.list("disk"))
    target.disks.push_back(read_disk(disk));
  if (const auto inputs = table.find("inputs"))
    inputs->fail("this is for a command; the files that QEMU is given are found by themselves");
  if (target.reference && target.arch->reference_kernel.empty())
    table.require("reference", "").fail("the reference guests are armv7, aarch64 and rv64");
}

/// A microcontroller has its own memory, and firmware has no command line.
void fit_microcontroller(const Table& table, Profile& profile) {
  for (const char* key : {"initrd", "dtb", "append", "memory", "network", "kvm", "checkpoint"})
    if (const auto value = table.find(key))
      value->fail("a Cortex-M board does not take this; remove it");
  profile.target.memory_bytes = 16 * limits::mib;
}

void read_other(const Table& table, Target& target) {
  table.read("command", target.command, &Value::command);
  table.read("board", target.boards, read_boards);
  if (!target.command.empty() && !target.boards.empty())
    table.require("command", "").fail("the target is a board already; remove one of the two");
  table.read("inputs", target.inputs, &Value::texts);
  const std::string_view kind = target.boards.empty() ? "a command" : "a board";
  if (target.clock != RunClock::host)
    table.require("clock", "")
        .fail(fmt::format("only QEMU has a guest clock, and the target is {}; remove this", kind));
  for (const auto key : qemu_keys())
    if (const auto value = table.find(key); value && key != "arch")
      value->fail(
          fmt::format("this is for QEMU, and the target is {}; remove one of the two", kind));
}

} // namespace

void read_target(const Value& value, Profile& profile) {
  const Table table = target_table(value);
  profile.origins[""] = value.where();
  for (const auto key : target_keys())
    if (const auto found = table.find(key))
      profile.origins[std::string(key)] = found->where();
  if (const auto clock = table.find("clock"); clock && clock->choice({"host", "guest"}) == 1)
    profile.target.clock = RunClock::guest;
  if (table.find("command") || table.find("board"))
    read_other(table, profile.target);
  else
    read_qemu(table, profile.target);
  if (profile.target.is_microcontroller())
    fit_microcontroller(table, profile);
}

void read_checkpoint(const Value& target, Profile& profile) {
  const auto value = target_table(target).find("checkpoint");
  if (!value)
    return;
  profile.checkpoint = value->place_in(profile.stage_names());
  if (profile.target.clock != RunClock::host)
    value->fail(
        "a checkpoint is taken at a moment of the host's, so the guest clock could not replay from "
        "it; remove one of the two");
  if (profile.plans_resets())
    value->fail("a machine that is restored cannot boot again; remove this, or the resets");
  if (profile.target.memory_bytes == 0)
    value->fail("the memory is saved, so its size has to be known; give target.memory");
  if (profile.stages[*profile.checkpoint].optional)
    value->fail("an optional stage may never come; choose another");
  if (*profile.checkpoint + 1 == profile.steps() && !profile.console.settles())
    value->fail("nothing is left to test after the last stage; choose an earlier one");
}

} // namespace bootfarm
