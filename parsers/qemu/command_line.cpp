#include "parsers/qemu/command_line.hpp"

#include <map>
#include <set>

#include <fmt/format.h>

#include "models/errors.hpp"
#include "models/limits.hpp"
#include "models/text.hpp"
#include "parsers/pattern.hpp"
#include "parsers/qemu/options.hpp"
#include "parsers/quantities.hpp"

namespace bootfarm {
namespace {

void read_program(const std::string& program, Target& target) {
  static const Pattern name(R"(qemu-system-(\w+)$)");
  const auto found = name.groups(program);
  if (found.empty())
    throw InputError(fmt::format(
        "'{}' is no QEMU; start the line with its qemu-system-NAME, such as qemu-system-aarch64",
        program));
  target.arch = &any_architecture(found[1]);
  if (program != target.arch->qemus.front())
    target.qemu = program;
  // QEMU's own defaults, where ours differ.
  target.memory_bytes = 0;
  target.machine = target.arch->qemus_machine;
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

/// Each -machine adds to those before it, whichever of them names the type.
std::string merged_machine(const std::string& before, const std::string& value) {
  std::string type;
  QemuOptions properties;
  for (const std::string& text : {before, value}) {
    QemuOptions options(text);
    for (size_t place = 0; const auto& entry : options.entries())
      if (const bool is_first = place++ == 0;
          entry.key == "type" || (is_first && entry.key.empty()))
        type = entry.value;
      else
        properties.entries().push_back(entry);
  }
  const std::string rest = properties.text();
  return type.empty() || rest.empty() ? type + rest : type + "," + rest;
}

/// False for an option that has no key of its own in a profile.
bool read_option(std::string_view option, const std::string& value, Target& target) {
  static const std::map<std::string_view, std::string Target::*> texts{
      {"-cpu", &Target::cpu},
      {"-kernel", &Target::kernel},
      {"-dtb", &Target::dtb},
      {"-bios", &Target::bios},
      {"-append", &Target::append}};
  const auto count = parse_integer(value);
  if (const auto text = texts.find(option); text != texts.end())
    target.*(text->second) = value;
  else if (option == "-M" || option == "-machine")
    target.machine = merged_machine(target.machine, value);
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

/// Makes the user's terminal the farm's console, in whatever way a line names it.
class TerminalRewriter {
public:
  explicit TerminalRewriter(const std::vector<QemuArgument>& line) {
    for (const auto& [option, value] : line)
      if (const QemuOptions options(value.value_or(""));
          option == "-chardev" && options.head("backend") == "stdio")
        id_ = options.get("id");
  }

  /// False if the farm does without this option.
  bool rewrite(std::string_view option, std::string& value) {
    QemuOptions options(value);
    if (option == "-chardev")
      return options.head("backend") != "stdio";
    if (option == "-serial")
      return rewrite_serial(value);
    if (!id_ || options.get("chardev") != id_)
      return true;
    // Semihosting gets its own way to the console, beside the serial port's.
    options.erase({"chardev"});
    value = (option == "-semihosting-config" ? options : options.set("chardev", "console")).text();
    return true;
  }

private:
  bool rewrite_serial(std::string& value) {
    static const Pattern waits_for_user(R"(^(?:mon:)?(?:telnet:|tcp:|unix:|pty|vc))");
    const bool is_first = !std::exchange(had_serial_, true);
    if (value.ends_with("stdio") || (id_ && value == "chardev:" + *id_))
      value = "chardev:console";
    else if (waits_for_user.matches(value))
      value = "null";
    return !is_first || value != "chardev:console";
  }

  std::optional<std::string> id_;
  bool had_serial_ = false;
};

} // namespace

Target read_qemu_line(const std::vector<std::string>& words) {
  static const std::set<std::string_view> dropped{
      "-nographic", "-display",     "-monitor",        "-qmp",       "-vnc",
      "-curses",    "-full-screen", "-show-cursor",    "-no-reboot", "-no-shutdown",
      "-snapshot",  "-nodefaults",  "-no-user-config", "-s",         "-S",
      "-gdb",       "-daemonize",   "-pidfile",        "-seed",      "-mon"};
  Target target;
  read_program(words.at(0), target);
  const auto line = qemu_arguments({words.begin() + 1, words.end()});
  TerminalRewriter terminal(line);
  for (const auto& [option, given] : line) {
    if (!given && option.starts_with("-") && takes_value(option))
      throw InputError(fmt::format("{} has no value in the QEMU line", option));
    std::string value = given.value_or("");
    if (dropped.contains(option) || read_option(option, value, target) ||
        !terminal.rewrite(option, value))
      continue;
    if (option == "-net" || option == "-netdev" || option == "-nic")
      value = without_host_network(value);
    target.args.push_back(option);
    if (given)
      target.args.push_back(value);
  }
  for (const Architecture& arch : architectures())
    if (arch.qemus == target.arch->qemus && !arch.microcontrollers.empty() &&
        Pattern(std::string(arch.microcontrollers)).matches(target.machine))
      target.arch = &arch;
  // A board's kernel or device tree has a command line of its own, which any -append replaces.
  target.keeps_bootargs = target.append.empty() && !target.kernel.empty() && !target.is_generic() &&
                          !target.is_microcontroller();
  return target;
}

} // namespace bootfarm
