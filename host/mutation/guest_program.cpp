#include "host/mutation/guest_program.hpp"

#include "models/limits.hpp"
#include "parsers/mechanism/debug_info.hpp"

#include <fmt/format.h>

namespace bootfarm {
namespace {

std::optional<fs::path> firmware_named(const Experiment& experiment, const std::string& path) {
  std::error_code absent;
  for (const Input& input : experiment.inputs)
    if ((input.role == "kernel" || input.role == "bios") &&
        (fs::equivalent(input.path, path, absent) ||
         fs::equivalent(input.path, folder_of(experiment.source) / path, absent) ||
         fs::path(input.path).filename() == path))
      return input.path;
  return std::nullopt;
}

std::string find_debug_file(const Experiment& experiment, const fs::path& path,
                            const GuestProgram& program) {
  const auto [build_id, name] = mechanism::debug_links_of(program.file);
  std::vector<fs::path> places;
  if (build_id.size() > 2)
    places.emplace_back(fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", build_id.substr(0, 2),
                                    build_id.substr(2)));
  const fs::path folder = path.parent_path();
  if (!name.empty())
    places.insert(places.end(), {folder / name, folder / ".debug" / name,
                                 "/usr/lib/debug" / folder.relative_path() / name,
                                 folder_of(experiment.source) / name});
  for (const fs::path& place : places) {
    std::error_code unreadable;
    const auto in_image =
        program.is_firmware ? std::nullopt : experiment.machine->guest_file(place);
    for (const std::string& file :
         {in_image ? in_image->content : "",
          fs::is_regular_file(place, unreadable) ? read_file(place, limits::debug_file_bytes) : ""})
      if (file.starts_with("\177ELF") && file != program.file &&
          mechanism::is_debug_file_of(program.file, file))
        return file;
  }
  return {};
}

} // namespace

GuestProgram read_guest_program(const Experiment& experiment, const std::string& path,
                                const std::optional<std::string>& debug_file) {
  const auto firmware = firmware_named(experiment, path);
  if (!firmware && experiment.profile().target.is_microcontroller())
    throw InputError("a microcontroller has only its firmware; name the file of target.kernel");
  auto file = firmware ? GuestFile{*firmware, read_file(*firmware, limits::program_bytes)}
                       : experiment.machine->guest_file(fs::path("/") / path);
  if (!file)
    throw InputError(
        "the image has no such file; give its whole path in the guest, on a cpio initrd or an ext "
        "or squashfs disk");
  if (file->content.size() > limits::program_bytes)
    throw InputError("it is over " + format_size(limits::program_bytes));
  GuestProgram program{std::move(file->content), firmware.has_value()};
  program.debug_file = debug_file ? read_file(*debug_file, limits::debug_file_bytes)
                                  : find_debug_file(experiment, file->path, program);
  if (debug_file && (!program.debug_file.starts_with("\177ELF") ||
                     !mechanism::is_debug_file_of(program.file, program.debug_file)))
    throw InputError(
        *debug_file +
        " is not from the same build; give the file that the program was stripped from");
  return program;
}

} // namespace bootfarm
