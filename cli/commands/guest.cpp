#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "host/machines/qemu/built_guests.hpp"
#include "models/errors.hpp"
#include "models/text.hpp"
#include "reports/json.hpp"

namespace bootfarm {

Exit guest_command(const GuestArguments& arguments) {
  if (arguments.action != "build" && arguments.action != "path")
    throw InputError(fmt::format("guest: '{}' is unknown; use build or path", arguments.action));
  std::vector<const Architecture*> wanted;
  for (const auto& name : arguments.architectures) {
    const Architecture* arch = find_architecture(name);
    if (arch == nullptr || arch->reference_kernel.empty())
      throw InputError(
          fmt::format("there is no reference guest '{}'; use armv7, aarch64 or rv64", name));
    wanted.push_back(arch);
  }
  // Both build what is missing, so a path that is printed can always be used.
  for (const Architecture* arch : wanted) {
    const fs::path folder = reference_guest(*arch);
    if (arguments.json)
      print(json_line({{"arch", arch->name},
                       {"path", folder},
                       {"kernel", folder / arch->reference_kernel},
                       {"initrd", folder / "initrd.cpio"}}));
    else
      print(folder.string() + "\n");
  }
  return Exit::success;
}

} // namespace bootfarm
