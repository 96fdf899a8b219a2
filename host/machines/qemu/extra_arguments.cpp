#include "host/machines/qemu/extra_arguments.hpp"

#include <map>
#include <set>

#include <fmt/core.h>

#include "models/errors.hpp"
#include "parsers/qemu/block_devices.hpp"
#include "parsers/qemu/options.hpp"

namespace bootfarm {
namespace {

using Names = std::set<std::string_view>;

void refuse_if_unsound(std::string_view option, std::string_view value) {
  static const std::map<std::string_view, std::string_view> refused{
      {"-daemonize", "the farm could not end it"},
      {"-S", "the farm starts the machine itself"},
      {"-no-shutdown", "a run would not end when the guest does"},
      {"-seed", "each run gets its own; use --seed"},
      {"-readconfig", "its drives would go unseen; list its options in args"},
      {"-append", "use target.append"},
      {"-kernel", "use target.kernel"},
      {"-initrd", "use target.initrd"},
  };
  static const Names may_take_stdio{"-serial", "-monitor",  "-chardev",
                                    "-qmp",    "-debugcon", "-parallel"};
  if (const auto found = refused.find(option); found != refused.end())
    throw InputError(fmt::format("remove {}: {}", option, found->second));
  if (may_take_stdio.contains(option) &&
      (value.starts_with("stdio") || value.starts_with("mon:stdio")))
    throw InputError(
        fmt::format("remove {} {}: the farm connects the first serial port itself; for "
                    "another device, give it the chardev named console",
                    option, value));
}

void isolate_network(std::string_view option, QemuOptions& options) {
  const std::string type = options.head("type");
  const bool is_user = type == "user" || (option == "-nic" && type.empty());
  if (!is_user && type != "none" && type != "nic" && type != "hubport")
    throw InputError(
        fmt::format("{} {} would reach the host's network; use the type user, or "
                    "target.network = true",
                    option, type));
  if (options.get("hostfwd"))
    throw InputError(
        fmt::format("remove hostfwd from {}: parallel runs cannot share a port; list the guest's "
                    "in target.forward",
                    option));
  if (is_user)
    options.set("restrict", "on");
}

void protect(std::string_view option, QemuOptions& options) {
  const bool read_only = options.is_on("readonly") || options.is_on("read-only");
  if (option == "-drive" && !read_only)
    options.set("snapshot", "on");
  if ((option == "-virtfs" || option == "-fsdev") && !read_only)
    throw InputError(
        fmt::format("runs would write to one shared folder; add readonly=on to {}", option));
  if (option == "-object" && options.get("mem-path") && options.is_on("share") && !read_only)
    throw InputError("runs would write to one mem-path; use share=off");
}

std::string isolate_value(std::string_view option, const std::string& value,
                          const std::string& role, FileNamer& files) {
  static const Names whole_files{"-hda",   "-hdb", "-hdc",    "-hdd",      "-fda",  "-fdb",
                                 "-cdrom", "-sd",  "-pflash", "-mtdblock", "-bios", "-dtb"};
  static const Names outputs{"-D", "-pidfile", "-chardev", "-serial", "-trace", "-name"};
  if (whole_files.contains(option) && value != "none" && value != "default")
    return option == "-bios" || option == "-dtb" ? files.name(role, "args", value)
                                                 : files.name_disk(role, "args", value, false);
  if (outputs.contains(option))
    return value;
  QemuOptions options(value);
  const std::string as_given = options.text();
  if (option == "-netdev" || option == "-nic" || option == "-net")
    isolate_network(option, options);
  protect(option, options);
  const bool is_drive = option == "-drive" || option == "-blockdev";
  for (auto& [key, text] : options.entries()) {
    const std::string part = key.empty() ? role : fmt::format("{} {}", role, key);
    const bool is_image =
        is_drive && (key.ends_with("filename") || (key == "file" && option == "-drive"));
    const bool may_be_file = key.ends_with("file") || key.ends_with("path") || key == "kernel" ||
                             key == "initrd" || key == "firmware" || key == "dtb" ||
                             (key.empty() && option == "-plugin");
    if (is_image && !text.empty())
      text = files.name_disk(part, "args", text, false);
    else if (may_be_file && files.is_input(part, "args", text))
      text = files.name(part, "args", text);
  }
  return options.text() == as_given ? value : options.text();
}

} // namespace

std::vector<std::string> isolate_arguments(const std::vector<std::string>& given,
                                           FileNamer& files) {
  const Words args = without_writable_block_devices(given);
  std::vector<std::string> result;
  for (size_t i = 0; i < args.size(); ++i) {
    const std::string role = fmt::format("args {}", i + 1);
    // QEMU takes a word that follows no option as the first disk.
    if (!args[i].starts_with("-")) {
      result.push_back(files.name(role, "args", args[i]));
      continue;
    }
    const std::string_view option = qemu_option_name(args[i]);
    if (option.find(' ') != std::string_view::npos)
      throw InputError(
          fmt::format("'{}' is several words; make each an element of the list", option));
    const bool has_value =
        i + 1 < args.size() && !args[i + 1].starts_with("-") && takes_value(option);
    refuse_if_unsound(option, has_value ? std::string_view(args[i + 1]) : "");
    result.push_back(args[i]);
    if (has_value)
      result.push_back(isolate_value(option, args[++i], role, files));
  }
  return result;
}

} // namespace bootfarm
