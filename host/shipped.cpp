#include "host/shipped.hpp"

#include <fmt/core.h>

#include "host/process/spawn.hpp"
#include "models/errors.hpp"
#include "models/text.hpp"

namespace bootfarm {

fs::path data_folder() {
  const fs::path program = fs::read_symlink("/proc/self/exe").parent_path();
  for (const fs::path& prefix : {program, program.parent_path()})
    if (fs::is_directory(prefix / "share/bootfarm"))
      return prefix / "share/bootfarm";
  throw HostError(fmt::format("share/bootfarm is missing from {}; build or install bootfarm again",
                              program.string()));
}

fs::path library_folder() {
  return data_folder().parent_path().parent_path() / "lib/bootfarm";
}

ProfileSource load_profile_source(const std::string& name, std::vector<std::string> overrides) {
  fs::path path = name;
  std::error_code unreadable;
  if (!fs::exists(path, unreadable) || fs::is_directory(path, unreadable)) {
    if (!from_name<Arch>(name) || name == "x86_64")
      throw InputError(
          fmt::format("there is no profile '{}'; give a TOML file, or a shipped profile: "
                      "armv7, aarch64 or rv64",
                      name));
    path = fs::canonical(data_folder() / "config" / (name + ".toml"));
  }
  const char* output = secure_getenv("BOOTFARM_OUTPUT");
  return {.path = path.string(),
          .text = read_file(path, limits::profile_bytes),
          .overrides = std::move(overrides),
          .output = output != nullptr && *output != '\0' ? fs::absolute(output) : ""};
}

namespace {

fs::path built_by(const char* script, Arch arch, std::string_view what) {
  const auto show = [](std::string_view progress) {
    std::fwrite(progress.data(), 1, progress.size(), stderr);
  };
  const Captured build = attend({{data_folder() / "guests" / script, std::string(name_of(arch))}},
                                {.on_message = show});
  if (!build.succeeded)
    throw HostError(
        fmt::format("the {} {} could not be built; the reason is above", name_of(arch), what));
  return trim(build.output);
}

} // namespace

fs::path reference_guest(Arch arch) {
  return built_by("build", arch, "guest");
}

fs::path fault_shim(Arch arch) {
  return built_by("build-shim", arch, "fault shim") / "shim";
}

} // namespace bootfarm
