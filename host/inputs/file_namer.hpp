#pragma once

#include <string>

namespace bootfarm {

/// Says how a file is named on the command line: by its path for a run, or by its role for the
/// fingerprint.
class FileNamer {
public:
  virtual ~FileNamer() = default;

  /// `key` is the profile's, which tells what the path is relative to.
  virtual std::string name(const std::string& role, const std::string& key,
                           const std::string& typed) = 0;
  /// The same for a disk, which may have to be unpacked, or be made of a folder.
  virtual std::string name_disk(const std::string& role, const std::string& key,
                                const std::string& typed, bool /*is_folder*/) {
    return name(role, key, typed);
  }
  /// Whether a word of `args` or of a command names an input.
  virtual bool is_input(const std::string& role, const std::string& key,
                        const std::string& word) = 0;
  /// The format of the disk that has been named with this role.
  virtual std::string disk_format(const std::string& role) = 0;
};

} // namespace bootfarm
