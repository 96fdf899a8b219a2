#include "workflows/init/init_target.hpp"

#include <bit>

#include <fmt/format.h>

#include <boost/tokenizer.hpp>
#include "host/disks/disk_image.hpp"
#include "host/experiment/image_facts.hpp"
#include "host/machines/qemu/boot_files.hpp"
#include "host/machines/qemu/extra_arguments.hpp"
#include "host/process/tool.hpp"
#include "models/errors.hpp"
#include "models/text.hpp"
#include "parsers/qemu/command_line.hpp"
#include "parsers/quantities.hpp"

namespace bootfarm {
namespace {

/// Names a file as the profile will: relative if it lies near, so that the two can move together.
class Rebaser : public FileNamer {
public:
  explicit Rebaser(fs::path folder) : folder_(std::move(folder)) {}

  std::string name(const std::string& /*role*/, const std::string& key,
                   const std::string& typed) override {
    if (!is_input({}, {}, typed))
      throw InputError(fmt::format("{}: there is no file {}; check the path", key, typed));
    // The file's own name is kept, since a build moves a link such as Image to each new version.
    const fs::path whole =
        fs::canonical(fs::absolute(typed).parent_path()) / fs::path(typed).filename();
    const std::string near = whole.lexically_relative(fs::canonical(folder_));
    if (near.starts_with("../../"))
      return whole;
    return near.starts_with("-") ? "./" + near : near;
  }

  bool is_input(const std::string& /*role*/, const std::string& /*key*/,
                const std::string& word) override {
    std::error_code no_path;
    return fs::is_regular_file(word, no_path);
  }

  std::string disk_format(const std::string& /*role*/) override { return {}; }

private:
  fs::path folder_;
};

Target from_source(const Words& source) {
  if (source.size() > 1 || !source.front().ends_with(".conf"))
    return read_qemu_line(source);
  const fs::path file = source.front();
  const std::string text = read_file(file, limits::profile_bytes);
  try {
    return read_qemu_line(read_qemuboot(text, fs::absolute(file).parent_path(),
                                        [](const std::string& path) { return fs::exists(path); }));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", file.string(), error.what()));
  }
}

std::string root_device(const fs::path& disk) {
  const ScratchFolder scratch;
  fs::path raw = disk;
  if (const std::string format = image_format(disk); format != "raw")
    copy_as_raw(disk, format, raw = scratch.path() / "raw");
  auto found = ext_file_systems(raw);
  if (found.size() > 1)
    found = partitions_with(raw, "/sbin/init");
  const unsigned number = found.empty() ? 0 : found.front().number;
  return number == 0 ? "/dev/vda" : fmt::format("/dev/vda{}", number);
}

void apply_flags(const TargetDescription& given, Target& target) {
  target.kernel = given.kernel.value_or(target.kernel);
  target.initrd = given.initrd ? given.initrd : target.initrd;
  target.dtb = given.dtb.value_or(target.dtb);
  target.bios = given.bios.value_or(target.bios);
  target.append = given.append.value_or(target.append);
  for (const auto& disk : given.disks)
    target.disks.push_back({disk});
  target.keeps_bootargs = target.keeps_bootargs && target.append.empty();
  if (!given.arch)
    return;
  target.arch = &any_architecture(*given.arch);
  if (target.arch->machine.empty() && !find_program(std::string(target.arch->qemus.front())))
    throw InputError(
        fmt::format("--arch: '{}' is unknown; use one of: {}, or any NAME with a qemu-system-NAME",
                    *given.arch, fmt::join(architecture_names(), ", ")));
}

Words hook_words(std::string_view flag, const std::optional<std::string>& line, Rebaser& rebaser) {
  Words words;
  const std::string text = line.value_or("");
  try {
    for (const std::string& word : boost::tokenizer<boost::escaped_list_separator<char>>(
             text, boost::escaped_list_separator<char>("\\", " \t", "\"'")))
      if (!word.empty())
        words.push_back(word);
  } catch (const boost::escaped_list_error&) {
    throw InputError(fmt::format("{}: a backslash goes only before a quote or another", flag));
  }
  // Hooks start in the profile's folder.
  for (std::string& word : words)
    if (word.find('/') != std::string::npos && rebaser.is_input({}, {}, word))
      if (word = rebaser.name({}, std::string(flag), word); word.find('/') == std::string::npos)
        word.insert(0, "./");
  return words;
}

Target board_for_init(const TargetDescription& given, const fs::path& folder) {
  Rebaser rebaser(folder);
  Board board{.name = "board1",
              .serial = given.serial.value_or(""),
              .power_on = hook_words("--power-on", given.power_on, rebaser),
              .power_off = hook_words("--power-off", given.power_off, rebaser),
              .flash = hook_words("--flash", given.flash, rebaser)};
  if (board.serial.empty() || board.power_on.empty() || board.power_off.empty())
    throw InputError(
        "a board takes --serial, --power-on and --power-off, as in --serial /dev/ttyUSB0 "
        "--power-on './relay 1 on' --power-off './relay 1 off'");
  if (!given.source.empty() || given.kernel || given.initrd || given.bios || !given.disks.empty())
    throw InputError(
        "--serial is for a board, which boots what it holds; give its image to --flash");
  if (board.serial.find("://") == std::string::npos)
    board.serial = fs::absolute(board.serial).lexically_normal();
  const auto baud = parse_integer(given.baud.value_or("115200"));
  if (!baud || *baud > UINT_MAX)
    throw InputError("--baud: give a rate such as 115200");
  board.baud = static_cast<unsigned>(*baud);
  return {.boards = {board}};
}

void complete_from_files(const TargetDescription& given, Target& target) {
  if (target.arch == nullptr && !target.kernel.empty()) {
    refuse_fit_image(target.kernel);
    target.arch = architecture_of_kernel(target.kernel);
  }
  if (target.arch == nullptr)
    throw InputError(target.kernel.empty()
                         ? "without a kernel, the architecture cannot be told; give --arch"
                         : target.kernel +
                               " is no kernel image that tells its architecture; check the file, "
                               "or give --arch");
  if (given.memory)
    target.memory_bytes = parse_size(*given.memory, limits::mib);
  else if (given.source.empty())
    target.memory_bytes =
        std::bit_ceil(256 * limits::mib + (target.initrd ? 6 * fs::file_size(*target.initrd) : 0));
  if (!target.kernel.empty() && !target.disks.empty() &&
      target.append.find("root=") == std::string::npos)
    target.append = trim(fmt::format("root={} rw rootwait {}",
                                     root_device(target.disks.front().file), target.append));
}

} // namespace

Target target_for_init(const TargetDescription& given, const fs::path& folder) {
  if (given.serial || given.power_on || given.power_off || given.flash || given.baud)
    return board_for_init(given, folder);
  Target target = given.source.empty() ? Target{} : from_source(given.source);
  apply_flags(given, target);
  if (target.kernel.empty() && target.bios.empty() && target.disks.empty() && target.args.empty())
    throw InputError(
        "there is nothing to boot; give --kernel, --disk, a qemuboot.conf, or -- and a QEMU line");

  Rebaser rebaser(folder);
  std::vector<std::pair<std::string, std::string*>> files{{"kernel", &target.kernel},
                                                          {"dtb", &target.dtb}};
  if (target.initrd)
    files.emplace_back("initrd", &*target.initrd);
  if (target.bios != "none" && target.bios != "default")
    files.emplace_back("bios", &target.bios);
  for (Disk& disk : target.disks)
    files.emplace_back("disk", &disk.file);
  std::erase_if(files, [](const auto& file) { return file.second->empty(); });
  for (const auto& [key, path] : files)
    rebaser.name({}, key, *path);
  complete_from_files(given, target);
  for (const auto& [key, path] : files)
    *path = rebaser.name({}, key, *path);
  target.args = isolate_arguments(target.args, rebaser);
  if (target.qemu.find('/') != std::string::npos)
    target.qemu = fs::absolute(target.qemu);
  return target;
}

} // namespace bootfarm
