#pragma once

#include <functional>
#include "models/profile/target.hpp"

namespace bootfarm {

/// The target that a QEMU command line describes, without its windows, monitors and ways into the
/// host. Throws InputError.
Target read_qemu_line(const std::vector<std::string>& words);

using FileExists = std::function<bool(const std::string&)>;

/// The QEMU command line that a Yocto qemuboot.conf describes. Its files are looked for in
/// `folder`, where the image was deployed. Throws InputError.
std::vector<std::string> read_qemuboot(std::string_view text, const std::string& folder,
                                       const FileExists& exists);

} // namespace bootfarm
