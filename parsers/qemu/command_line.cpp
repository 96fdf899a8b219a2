#include "parsers/qemu/command_line.hpp"

#include <map>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "models/errors.hpp"
#include "models/limits.hpp"
#include "parsers/pattern.hpp"
#include "parsers/qemu/options.hpp"
#include "parsers/quantities.hpp"

namespace bootfarm {
namespace {

void read_program(const std::string& program, Target& target) {
  static const Pattern name(R"(qemu-system-(\w+)$)");
  const auto found = name.groups(program);
  const auto arch = std::ranges::find_if(architectures(), [&](const Architecture& row) {
    return !found.empty() && std::ranges::count(row.qemus, found[0]) > 0;
  });
  if (arch == architectures().end())
    throw InputError(
        fmt::format("'{}' is not a QEMU that bootfarm knows; start the line with qemu-system-arm, "
                    "-aarch64, -riscv64 or -x86_64",
                    program));
  target.arch = &*arch;
  if (program != arch->qemus.front())
    target.qemu = program;
  // QEMU's own defaults, where ours differ.
  target.memory_bytes = 128 * limits::mib;
  target.machine = arch->qemus_machine;
}

/// Runs are isolated, so every network becomes a user network that forwards no port.
std::string without_host_network(const std::string& value) {
  QemuOptions options(value);
  const std::string type = options.head("type");
  if (type == "nic" || type == "none")
    return value;
  QemuOptions isolated("user");
  for (const auto& [key, text] : options.entries())
    if (key == "id" || key == "model" || key == "mac" ||
        (type == "user" && !key.empty() && key != "hostfwd" && key != "type"))
      isolated.set(key, text);
  return isolated.text();
}

/// False for an option that has no key of its own in a profile.
bool read_option(std::string_view option, const std::string& value, Target& target) {
  static const std::map<std::string_view, std::string Target::*> texts{
      {"-M", &Target::machine},     {"-machine", &Target::machine}, {"-cpu", &Target::cpu},
      {"-kernel", &Target::kernel}, {"-dtb", &Target::dtb},         {"-bios", &Target::bios},
      {"-append", &Target::append}};
  const auto count = parse_integer(value);
  if (const auto text = texts.find(option); text != texts.end())
    target.*(text->second) = value;
  else if (option == "-initrd")
    target.initrd = value;
  else if (option == "-m")
    target.memory_bytes = parse_size(QemuOptions(value).head("size"), limits::mib);
  else if (option == "-smp" && count)
    target.smp = static_cast<unsigned>(*count);
  else if (option == "-enable-kvm" || (option == "-accel" && value == "kvm"))
    target.kvm = true;
  else
    return false;
  return true;
}

} // namespace

Target read_qemu_line(const std::vector<std::string>& words) {
  static const std::set<std::string_view> dropped{
      "-nographic", "-display",     "-monitor",        "-qmp",       "-vnc",
      "-curses",    "-full-screen", "-show-cursor",    "-no-reboot", "-no-shutdown",
      "-snapshot",  "-nodefaults",  "-no-user-config", "-s",         "-S",
      "-gdb",       "-daemonize",   "-pidfile",        "-seed"};
  Target target;
  read_program(words.at(0), target);
  bool had_serial = false;
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string option(qemu_option_name(words[i]));
    const bool has_value = option.starts_with("-") && takes_value(option);
    if (has_value && i + 1 == words.size())
      throw InputError(fmt::format("{} has no value in the QEMU line", option));
    std::string value = has_value ? words[++i] : "";
    // A second -machine adds properties to the first.
    if ((option == "-machine" || option == "-M") && QemuOptions(value).head("type").empty())
      value = fmt::format("{},{}", target.machine, value);
    const bool is_terminal = option == "-serial" && value.ends_with("stdio");
    const bool is_first_serial = option == "-serial" && !std::exchange(had_serial, true);
    if (dropped.contains(option) || (is_terminal && is_first_serial) ||
        read_option(option, value, target))
      continue;
    if (option == "-net" || option == "-netdev" || option == "-nic")
      value = without_host_network(value);
    target.args.push_back(option);
    if (has_value)
      target.args.push_back(is_terminal ? "chardev:console" : value);
  }
  for (const Architecture& arch : architectures())
    if (arch.qemus == target.arch->qemus && !arch.microcontrollers.empty() &&
        Pattern(std::string(arch.microcontrollers)).matches(target.machine))
      target.arch = &arch;
  return target;
}

} // namespace bootfarm
