#include <fmt/core.h>

#include "cli/commands/commands.hpp"
#include "cli/terminal.hpp"
#include "host/qemu/architecture.hpp"
#include "host/experiment/sources.hpp"
#include "models/errors.hpp"
#include "models/text.hpp"
#include "reports/json.hpp"

namespace bootfarm {

Exit guest_command(const GuestArguments& arguments) {
  if (arguments.action != "build" && arguments.action != "path")
    throw InputError(fmt::format("guest: '{}' is unknown; use build or path", arguments.action));
  std::vector<Arch> wanted;
  for (const auto& name : arguments.architectures) {
    const auto arch = from_name<Arch>(lower_case(name));
    if (!arch || !has_reference_guest(*arch))
      throw InputError(
          fmt::format("there is no reference guest '{}'; use armv7, aarch64 or rv64", name));
    wanted.push_back(*arch);
  }
  // Both build what is missing, so a path that is printed can always be used.
  for (const Arch arch : wanted) {
    const fs::path folder = reference_guest(arch);
    if (arguments.json)
      print(json_line({{"arch", name_of(arch)},
                       {"path", folder},
                       {"kernel", folder / architecture(arch).image},
                       {"initrd", folder / "initrd.cpio"}}));
    else
      print(folder.string() + "\n");
  }
  return Exit::success;
}

} // namespace bootfarm
