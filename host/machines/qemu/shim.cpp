#include "host/machines/qemu/shim.hpp"

#include <fcntl.h>

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include "host/disks/disk_image.hpp"
#include "models/errors.hpp"
#include "models/limits.hpp"
#include "models/text.hpp"
#include "parsers/pattern.hpp"

namespace bootfarm {
namespace {

constexpr std::string_view orders_file = ".bootfarm-orders";

/// The last value of a kernel parameter.
std::string parameter(const QemuConfig& qemu, const std::string& name,
                      const std::string& fallback) {
  const std::string line = qemu.kernel_line.value_or("");
  const auto found = Pattern(fmt::format(R"((?:^|.*\s){}=(\S+))", name))
                         .groups(std::string_view(line).substr(0, line.find(" -- ")));
  return found.empty() ? fallback : std::string(found[1]);
}

void append_cpio(const Fd& file, const std::vector<std::pair<std::string, std::string>>& members) {
  const std::unique_ptr<archive, decltype(&archive_write_free)> writer(archive_write_new(),
                                                                       archive_write_free);
  archive_write_set_format_cpio_newc(writer.get());
  bool written = archive_write_open_fd(writer.get(), file.get()) == ARCHIVE_OK;
  for (const auto& [name, content] : members) {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0755);
    archive_entry_set_nlink(entry.get(), 1);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(content.size()));
    written = written && archive_write_header(writer.get(), entry.get()) == ARCHIVE_OK &&
              archive_write_data(writer.get(), content.data(), content.size()) >= 0;
  }
  if (!written || archive_write_close(writer.get()) != ARCHIVE_OK)
    throw HostError(describe_errno("cannot write an initrd for the fault"));
}

/// The kernel unpacks one archive after another, over its built-in one.
void install_in_initrd(QemuConfig& qemu, const fs::path& shim, const std::string& orders,
                       const fs::path& folder) {
  const fs::path copy = folder / "initrd";
  if (!qemu.initrd.empty()) {
    fs::copy_file(qemu.initrd, copy);
    fs::permissions(copy, fs::perms::owner_write, fs::perm_options::add);
    fs::resize_file(copy, (fs::file_size(copy) + 511) / 512 * 512);
  }
  // A DEL shows as nothing, so "Run /init as init process" stays a marker, and /init stays in
  // place.
  const std::string root = parameter(qemu, "root", "");
  const bool mounts_root = qemu.initrd.empty() && !root.empty();
  const std::string init =
      mounts_root ? parameter(qemu, "init", "/sbin/init") : parameter(qemu, "rdinit", "/init");
  const std::string stand_in = (mounts_root ? "/" : init) + "\x7f";
  const bool is_writable = Pattern(R"((?:^|\s)rw(?:\s|$))").matches(qemu.kernel_line.value_or(""));
  const std::string first =
      mounts_root
          ? fmt::format("mount-root {} {} {} {} {}", init, root, is_writable ? "rw" : "ro",
                        parameter(qemu, "rootfstype", "-"), parameter(qemu, "rootflags", "-"))
          : "initrd " + (root.starts_with("/dev/ram") ? "" : root);
  append_cpio(
      open_output(copy, O_CREAT | O_APPEND),
      {{stand_in.substr(stand_in.starts_with("/") ? 1 : 0), read_file(shim, 16 * limits::mib)},
       {std::string(orders_file), fmt::format("0 {}\n{}0 exec {}\n", first, orders, init)}});
  std::string line = qemu.kernel_line.value_or("");
  line.insert(std::min(line.find(" -- "), line.size()), " rdinit=" + stand_in);
  qemu.kernel_line = line;
  qemu.initrd = copy;
}

void write_into(const fs::path& disk, const Partition& partition, const fs::path& init,
                const fs::path& shim, const std::string& orders, const fs::path& folder) {
  const std::string real = init.string() + ".bootfarm";
  // debugfs follows a link, such as the /sbin of a merged /usr, only on the way to something.
  const fs::path parent = init.parent_path() / ".";
  replace_file(folder / "orders", fmt::format("{}0 exec {}\n", orders, real));
  fs::copy_file(shim, folder / "shim", fs::copy_options::skip_existing);
  // debugfs keeps the mode, and an installed shim is no program of the host's.
  fs::permissions(folder / "shim", static_cast<fs::perms>(0755));
  const auto script = fmt::format(
      "expand_dir {0}\nln {1} {2}\nunlink {1}\ncd {0}\nwrite beside/shim {3}\ncd /\n"
      "write beside/orders {4}\ndump {1} beside/written\ncat {4}\n",
      parent.string(), (parent / init.filename()).string(),
      (parent / fs::path(real).filename()).string(), init.filename().string(), orders_file);
  const ToolResult result = run_debugfs(disk, partition, script, true);
  // debugfs exits with 0 whatever happens.
  if (!fs::exists(folder / "written") ||
      sha256_of_file(folder / "written") != sha256_of_file(shim) ||
      result.output.find(" exec ") == std::string::npos)
    throw FaultNotInjectable(
        fmt::format("a copy of the root does not take the shim: {}",
                    trim(result.messages.substr(result.messages.find('\n') + 1))));
}

bool install_on_disk(QemuConfig& qemu, const fs::path& shim, const std::string& orders,
                     const fs::path& folder) {
  static const Pattern plain_path(R"(^/[\w./+-]+$)");
  const std::string init = parameter(qemu, "init", "/sbin/init");
  const fs::path copy = folder / "disk";
  for (QemuConfig::Drive& drive : qemu.drives) {
    copy_as_raw(drive.file(), drive.format(), copy);
    // Each root gets it, since nobody can tell from here which of an A/B pair boots.
    const auto roots =
        plain_path.matches(init) ? partitions_with(copy, init) : std::vector<Partition>{};
    for (const Partition& root : roots)
      write_into(copy, root, init, shim, orders, folder);
    if (!roots.empty()) {
      drive.options.set("file", copy).set("format", "raw");
      return true;
    }
    fs::remove(copy);
  }
  return false;
}

} // namespace

void install_shim(QemuConfig& qemu, const fs::path& shim, const std::string& orders,
                  const fs::path& folder) {
  const bool has_kernel = !qemu.kernel.empty();
  const std::string root = parameter(qemu, "root", "");
  if ((!has_kernel || !root.empty()) && install_on_disk(qemu, shim, orders, folder))
    return;

  if (has_kernel && !qemu.kernel_line)
    throw FaultNotInjectable(
        "the shim needs a word on the kernel's command line; give target.append");
  // With a root= and no initrd, the shim has to mount the root in the kernel's place.
  const bool can_find_root = root.empty() || (root.starts_with("/dev/") && root != "/dev/nfs");
  if (!has_kernel ||
      (qemu.initrd.empty() ? !can_find_root : !ext_file_systems(qemu.initrd).empty()))
    throw FaultNotInjectable(
        "the shim needs a cpio initrd, a root on ext2, ext3 or ext4, or a root=/dev/NAME, and this "
        "target has none of them");
  install_in_initrd(qemu, shim, orders, folder);
}

} // namespace bootfarm
