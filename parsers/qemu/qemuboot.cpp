#include <iomanip>
#include <map>
#include <sstream>

#include <fmt/core.h>

#include <fmt/format.h>
#include "models/errors.hpp"
#include "models/text.hpp"
#include "parsers/pattern.hpp"
#include "parsers/qemu/command_line.hpp"
#include "parsers/qemu/options.hpp"

namespace bootfarm {
namespace {

class Config {
public:
  Config(std::string_view text, std::string folder) : folder_(std::move(folder)) {
    std::istringstream lines{std::string(text)};
    for (std::string line; std::getline(lines, line);)
      if (const size_t equals = line.find('='); equals != std::string::npos)
        values_[lower_case(trim(line.substr(0, equals)))] = trim(line.substr(equals + 1));
  }

  std::string get(const std::string& key, const std::string& fallback = {}) const {
    const auto found = values_.find(key);
    return found == values_.end() || found->second.empty() ? fallback : found->second;
  }

  std::string require(const std::string& key) const {
    if (get(key).empty())
      throw InputError(
          fmt::format("it has no {}; give the qemuboot.conf beside the deployed image", key));
    return get(key);
  }

  std::string file(const std::string& name) const {
    return name.starts_with("/") ? name : folder_ + "/" + name;
  }

  /// Splits options into words first, so that a blank or a comma in a path stays a part of it.
  void add_options(const std::string& options, const std::string& root, Words& words) const {
    const auto escaped = [](const std::string& path) { return QemuOptions().set("", path).text(); };
    const std::map<std::string, std::string> blanks{{"@ROOTFS@", escaped(root)},
                                                    {"@DEPLOY_DIR_IMAGE@", escaped(folder_)},
                                                    {"@MAC@", "52:54:00:12:34:02"}};
    std::istringstream stream(options);
    for (std::string word; stream >> std::quoted(word);) {
      for (const auto& [blank, value] : blanks)
        if (const size_t at = word.find(blank); at != std::string::npos)
          word.replace(at, blank.size(), value);
      words.push_back(word);
    }
  }

private:
  std::map<std::string, std::string> values_;
  std::string folder_;
};

/// As `runqemu` does where the file names none.
std::string system_of(const Config& config) {
  static const std::map<std::string, std::string> spelled_otherwise{
      {"arm64", "aarch64"}, {"armv5", "arm"}, {"x86", "i386"}, {"x86-64", "x86_64"}};
  const std::string machine = config.get("machine");
  if (!config.get("qb_system_name").empty() || !machine.starts_with("qemu"))
    return config.require("qb_system_name");
  const auto other = spelled_otherwise.find(machine.substr(4));
  return "qemu-system-" + (other != spelled_otherwise.end() ? other->second : machine.substr(4));
}

/// The first of these names that is a file, or else the first.
std::string first_file(const Config& config, Words names, const FileExists& exists) {
  std::erase_if(names,
                [](const std::string& name) { return name.empty() || name.starts_with("."); });
  const auto found = std::ranges::find_if(
      names, [&](const std::string& name) { return exists(config.file(name)); });
  return config.file(found != names.end() ? *found : names.empty() ? "" : names.front());
}

/// The drive of an image that has its own boot loader.
std::string own_drive(const Config& config, const std::string& type, const std::string& format) {
  const std::string kind = config.get("qb_drive_type", "/dev/sd");
  const std::string drive = "-drive file=@ROOTFS@,format=" + format;
  std::string extra = config.get("qb_rootfs_extra_opt");
  extra.insert(0, extra.empty() || extra.starts_with(",") ? "" : ",");
  if (type == "iso")
    return drive + ",if=virtio,media=cdrom";
  if (kind.starts_with("/dev/sd"))
    return drive + ",if=none,id=hd -device virtio-scsi-pci,id=scsi -device scsi-hd,drive=hd" +
           extra;
  if (kind.starts_with("/dev/mmcblk"))
    return drive + ",if=none,id=hd -device sdhci-pci -device sd-card,drive=hd";
  if (kind.starts_with("/dev/vdb"))
    return drive + ",if=none,id=hd -device virtio-blk-device,drive=hd" + extra;
  return drive + (kind.starts_with("/dev/hd") ? "" : ",if=virtio");
}

std::string kernel_line_of(const Config& config, const std::string& type) {
  static const Pattern has_mode(R"(\sr[ow]\b)");
  static const Pattern first_console(R"(^\d+;(\w+))");
  const std::string root =
      type.starts_with("cpio") ? "/dev/ram0" : config.get("qb_kernel_root", "/dev/vda");
  const std::string consoles = config.get("serial_consoles");
  const auto console = first_console.groups(consoles);
  Words parts{type == "none" ? "" : "root=" + root + (has_mode.matches(root) ? "" : " rw"),
              config.get("qb_network_device").empty() ? "" : config.get("qb_cmdline_ip_slirp"),
              config.get("qb_kernel_cmdline_append"),
              // Last, so that init writes to the port that is heard.
              console.empty() ? "" : fmt::format("console={}", console[1])};
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, " "));
}

} // namespace

Words read_qemuboot(std::string_view text, const std::string& folder, const FileExists& exists) {
  static const Pattern packing(R"(\.(?:zst|xz|gz|bz2)$)");
  static const Pattern container(R"((?:vmdk|vhdx|vhd|qcow2|vdi)$)");
  const Config config(text, folder);
  Words words{system_of(config)};
  const std::string packed = config.get("qb_default_fstype", "ext4");
  const std::string type = packing.replace(packed, "");
  const std::string link = config.get("image_link_name") + ".";
  const std::string name = config.get("image_name") + ".";
  const std::string root =
      first_file(config, {link + packed, name + packed, link + type, name + type}, exists);
  for (const char* key : {"qb_machine", "qb_cpu", "qb_smp", "qb_rng", "qb_opt_append"})
    config.add_options(config.get(key), root, words);
  const std::string memory = config.get("qb_mem", "256");
  words.insert(words.end(),
               {"-m", std::string(trim(memory.starts_with("-m") ? memory.substr(2) : memory))});
  if (const std::string device = config.get("qb_network_device"); !device.empty())
    config.add_options(device + " -netdev user,id=net0", root, words);

  const auto own_format = container.groups(type);
  const std::string format = own_format.empty()       ? "raw"
                             : own_format[0] == "vhd" ? "vpc"
                                                      : std::string(own_format[0]);
  const bool boots_itself =
      type.starts_with("wic") ? config.get("qb_fsinfo").find("no-kernel-in-fs") == std::string::npos
                              : type == "iso" || type == "hddimg";
  if (type.starts_with("cpio")) {
    words.insert(words.end(), {"-initrd", root});
  } else if (type != "none" && config.get("qb_rootfs") != "none") {
    // A machine's own option says "raw", whatever the image is.
    const std::string usual =
        config.get("qb_rootfs_opt", "-drive file=@ROOTFS@,if=virtio,format=raw");
    config.add_options(boots_itself ? own_drive(config, type, format)
                                    : Pattern("format=raw").replace(usual, "format=" + format),
                       root, words);
  }
  if (const std::string bios = config.get("qb_default_bios"); !bios.empty())
    words.insert(words.end(), {"-bios", config.file(bios)});
  const std::string usual_kernel = config.get("kernel_imagetype");
  const std::string kernel = config.get("qb_default_kernel", usual_kernel);
  if (kernel.empty() || kernel == "none" || boots_itself)
    return words;
  words.insert(words.end(), {"-kernel", first_file(config, {kernel, usual_kernel}, exists)});
  if (config.get("qb_kernel_cmdline") != "none")
    words.insert(words.end(), {"-append", kernel_line_of(config, type)});
  if (const std::string dtb = config.get("qb_dtb"); !dtb.empty())
    words.insert(words.end(), {"-dtb", config.file(dtb)});
  return words;
}

} // namespace bootfarm
