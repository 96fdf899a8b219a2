#include "host/machines/qemu/built_guests.hpp"

#include <fmt/core.h>

#include "host/process/tool.hpp"
#include "host/shipped.hpp"
#include "models/errors.hpp"

namespace bootfarm {
namespace {

fs::path built_by(const char* script, const Architecture& arch, std::string_view what) {
  const auto show = [](std::string_view progress) {
    std::fwrite(progress.data(), 1, progress.size(), stderr);
  };
  const ToolResult build =
      run_tool({{data_folder() / "guests" / script, std::string(arch.name)}}, {.on_message = show});
  if (!build.succeeded)
    throw HostError(
        fmt::format("the {} {} could not be built; the reason is above", arch.name, what));
  return trim(build.output);
}

} // namespace

fs::path reference_guest(const Architecture& arch) {
  return built_by("build", arch, "guest");
}

fs::path fault_shim(const Architecture& arch) {
  // A package has them ready, so that its user needs no cross compiler.
  if (fs::path packaged = library_folder() / "shims" / arch.name; fs::exists(packaged))
    return packaged;
  return built_by("build-shim", arch, "fault shim") / "shim";
}

} // namespace bootfarm
