#include <iomanip>
#include <map>
#include <sstream>

#include <fmt/core.h>

#include "models/errors.hpp"
#include "models/text.hpp"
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

} // namespace

Words read_qemuboot(std::string_view text, const std::string& folder) {
  const Config config(text, folder);
  Words words{config.require("qb_system_name")};
  const std::string type = config.get("qb_default_fstype", "ext4");
  const std::string root =
      config.file(config.get("image_link_name", config.get("image_name")) + "." + type);
  if (type.ends_with(".zst") || type.ends_with(".xz"))
    throw InputError(fmt::format(
        "QEMU cannot boot from the compressed {}; unpack it, and mend qb_default_fstype", root));
  for (const char* key : {"qb_machine", "qb_cpu", "qb_smp", "qb_rng", "qb_opt_append"})
    config.add_options(config.get(key), root, words);
  const std::string memory = config.get("qb_mem", "256");
  words.insert(words.end(),
               {"-m", std::string(trim(memory.starts_with("-m") ? memory.substr(2) : memory))});
  if (const std::string device = config.get("qb_network_device"); !device.empty())
    config.add_options(device + " -netdev user,id=net0", root, words);

  std::string append;
  if (type.starts_with("cpio")) {
    words.insert(words.end(), {"-initrd", root});
  } else if (type != "none") {
    const std::string format = type.ends_with("qcow2") ? "qcow2" : "raw";
    config.add_options(
        config.get("qb_rootfs_opt", "-drive file=@ROOTFS@,if=virtio,format=" + format), root,
        words);
    append = fmt::format("root={} rw ", config.get("qb_kernel_root", "/dev/vda"));
  }
  for (const auto& [key, option] : {std::pair{"qb_default_bios", "-bios"}, {"qb_dtb", "-dtb"}})
    if (!config.get(key).empty())
      words.insert(words.end(), {option, config.file(config.get(key))});

  const std::string kernel =
      config.get("qb_default_kernel", config.get("kernel_imagetype", "none"));
  const bool boots_itself = type.starts_with("wic") &&
                            config.get("qb_fsinfo").find("no-kernel-in-fs") == std::string::npos;
  if (kernel != "none" && !boots_itself)
    words.insert(words.end(), {"-kernel", config.file(kernel), "-append",
                               std::string(trim(append + config.get("qb_kernel_cmdline_append")))});
  return words;
}

} // namespace bootfarm
