#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

namespace bootfarm {

/// Follows the links in a path, as the guest would. `read_link` gives a link's target, and none for
/// all else. None for a loop.
std::optional<std::string> resolve_links(
    const std::string& path,
    const std::function<std::optional<std::string>(const std::string&)>& read_link);

/// The files and links of a root, by paths that start with a slash.
struct FileTree {
  std::map<std::string, std::string_view> files;
  std::map<std::string, std::string> links;

  /// None if there is no such file.
  std::optional<std::string> resolve(const std::string& path) const;
};

/// Adds the members of the "newc" archives that `bytes` begins with, one over another as the kernel
/// does. The files point into `bytes`. Gives what follows those archives.
std::string_view read_cpio(std::string_view bytes, FileTree& tree);

} // namespace bootfarm
