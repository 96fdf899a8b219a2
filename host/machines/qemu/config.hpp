#pragma once

#include "host/inputs/file_namer.hpp"
#include "models/profile/target.hpp"
#include "models/text.hpp"
#include "parsers/qemu/options.hpp"

namespace bootfarm {

/// A QEMU machine. It stays a value until launch, so that a fault or a checkpoint changes a field.
struct QemuConfig {
  struct Drive {
    /// "-drive", or one such as "-hda" that takes a file and no options.
    std::string option;
    QemuOptions options;
    /// The words up to the next drive, since their order gives the devices their addresses.
    Words following;

    bool is_bare() const { return qemu_option_name(option) != "-drive"; }
    std::string file() const { return options.get("file").value_or(""); }
    std::string format() const;
    bool is_writable() const;
    /// -pflash and -mtdblock have no number among the disks.
    bool is_numbered() const;
    /// Makes a -drive of a bare one, so that it takes options.
    void spell_out();
  };

  std::string program;
  /// The board, its CPUs, its clock, its network and its firmware.
  Words board;
  /// The size of the memory, as the last -m gives it.
  std::string memory;
  /// If not zero, this takes the place of `memory`.
  uint64_t changed_memory_bytes = 0;
  std::string kernel;
  std::string initrd;
  std::string dtb;
  std::optional<std::string> kernel_line;
  /// The profile's own arguments, up to its first drive.
  Words extra;
  std::vector<Drive> drives;

  /// Adds words behind all others.
  void add(const Words& words);
  /// Whether a guest's write to this drive may be lost until the guest flushes it.
  bool has_cache(const Drive& drive) const;

  /// Without the program.
  Words arguments() const;
  Words argv() const;
};

/// The machine for a target, without its program. No drive is written to, and no network leads out.
/// Throws InputError for `args` that cannot be made so.
QemuConfig configure_qemu(const Target& target, FileNamer& files);

} // namespace bootfarm
