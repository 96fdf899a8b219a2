#include "host/inputs/inputs.hpp"

#include <glob.h>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "host/disks/disk_image.hpp"
#include "host/disks/folder_disk.hpp"
#include "models/errors.hpp"
#include "models/text.hpp"
#include "parsers/pattern.hpp"

namespace bootfarm {
namespace {

constexpr std::string_view backing = " backing ";

const Input* find_role(const std::vector<Input>& inputs, const std::string& role) {
  const auto found = std::find_if(inputs.begin(), inputs.end(),
                                  [&](const Input& input) { return input.role == role; });
  return found == inputs.end() ? nullptr : &*found;
}

/// Files beside the profile keep their places, so that a script finds its neighbours.
fs::path place_of_copy(const fs::path& path, const fs::path& profile_folder) {
  const fs::path whole = path.lexically_normal();
  const fs::path place = whole.lexically_relative(profile_folder.lexically_normal());
  return "inputs" /
         (place.empty() || *place.begin() == ".." ? "elsewhere" / whole.relative_path() : place);
}

/// The files that hold the sectors of an image that does not hold them itself.
std::vector<std::string> data_files_of(const nlohmann::json& info) {
  const auto details = info.value("/format-specific/data"_json_pointer, nlohmann::json::object());
  std::vector<std::string> files;
  if (details.contains("data-file"))
    files.push_back(details["data-file"]);
  for (const auto& extent : details.value("extents", nlohmann::json::array()))
    if (extent.at("filename") != info.at("filename"))
      files.push_back(extent["filename"]);
  return files;
}

/// Only a `*` of what was typed is special, and stands for any part of one name.
Words files_like(const fs::path& folder, const std::string& typed) {
  static const Pattern special(R"([?[\\])");
  static const Pattern star(R"(\*)");
  const fs::path start = star.replace(special.replace(folder, R"(\\\0)"), R"(\\*)");
  glob_t found{};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): that is only so with GLOB_TILDE.
  glob((start / special.replace(typed, R"(\\\0)")).c_str(), 0, nullptr, &found);
  Words files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return files;
}

} // namespace

const Input* RecordedInputs::find(const std::string& role) const {
  return find_role(inputs, role);
}

fs::path InputFinder::folder_for(const std::string& key) const {
  const std::string base = profile_->base_folder(key);
  fs::path folder = base.empty() ? folder_ : folder_ / base;
  // A command that lists its inputs finds them where it starts.
  if (!has_copies() || (!profile_->target.inputs && fs::is_directory(folder)))
    return folder;
  const fs::path copies = fs::absolute(recorded_->kept_in.value() / "inputs");
  const fs::path own = recorded_->kept_in.value() / place_of_copy(folder, folder_);
  return !base.empty() && fs::is_directory(own) ? fs::absolute(own) : copies;
}

fs::path InputFinder::path_for(const std::string& role, const std::string& key,
                               const std::string& typed) const {
  if (const Input* copy = has_copies() ? recorded_->find(role) : nullptr)
    return fs::absolute(*recorded_->kept_in / copy->path);
  fs::path path = fs::absolute(folder_for(key) / typed);
  std::error_code unreadable;
  if (typed.find('*') == std::string::npos || fs::exists(path, unreadable))
    return path;
  const Words files = files_like(fs::absolute(folder_for(key)), typed);
  if (files.size() > 1)
    throw LocatedError(fmt::format("{}: {}: {} files fit {}, such as {} and {}; name one of them",
                                   profile_->origin(key), key, files.size(), typed, files[0],
                                   files[1]));
  return files.empty() ? path : fs::path(files.front());
}

std::string InputFinder::name_disk(const std::string& role, const std::string& key,
                                   const std::string& typed, bool is_folder) {
  static const Pattern packed(R"(\.(?:zst|xz|gz|bz2)$)");
  fs::path path = path_for(role, key, typed);
  if (is_folder && !fs::is_directory(path))
    throw LocatedError(
        fmt::format("{}: {}: {} is no folder; mend the path, which is relative to the profile",
                    profile_->origin(key), key, path.string()));
  // The disk is made now, so later changes to the folder need no watching.
  if (is_folder)
    inputs_.push_back({role, path, sha256_of_folder(path)});
  else if (path = name(role, key, typed); !packed.matches(path.string()))
    return path;
  // The scenarios of a study share one copy.
  static std::map<std::string, std::weak_ptr<const Fd>> by_hash;
  auto& known = by_hash[find_role(inputs_, role)->sha256];
  auto disk = known.lock();
  if (!disk) {
    known = disk = std::make_shared<const Fd>(make_scratch_file());
    is_folder ? make_disk_of_folder(path, *disk) : unpack(path, *disk);
  }
  return path_of(*(made_disks_[role] = disk));
}

std::string InputFinder::name(const std::string& role, const std::string& key,
                              const std::string& typed) {
  if (const Input* known = find_role(inputs_, role))
    return known->path;
  const fs::path path = path_for(role, key, typed);
  std::error_code unreadable;
  if (!fs::is_regular_file(path, unreadable))
    throw LocatedError(
        fmt::format("{}: {}: {} {}; build it or mend the path, which is relative to the profile",
                    profile_->origin(key), key, path.string(),
                    fs::exists(path, unreadable) ? "is not a file" : "does not exist"));
  inputs_.push_back(watch_->add(role, path));
  if (follows_backing_files_ && image_format(path) != "raw")
    add_backing_files(role, path);
  return path.string();
}

void InputFinder::add_backing_files(const std::string& role, const fs::path& image) {
  // A qcow2's header gives the place of its backing file's name, and has a bit for a data file.
  const std::string header = read_at(open_input(image), 0, 80);
  if (header.size() == 80 && image_format(image) == "qcow2" &&
      header.substr(8, 8) == std::string(8, '\0') && (header[7] < 3 || (header[79] & 4) == 0))
    return;

  // From where the runs start, since QEMU looks for a data file there.
  const ToolResult info = run_tool({{require_tool("qemu-img", "qemu-utils"), "info",
                                     "--force-share", "--backing-chain", "--output=json", image},
                                    folder_for("args")},
                                   {60s});
  if (!info.succeeded)
    throw LocatedError(fmt::format("{}: {}", profile_->origin("disk"), trim(info.messages)));
  const auto chain = nlohmann::json::parse(info.output);
  for (size_t depth = 1; depth < chain.size(); ++depth) {
    const auto path = chain[depth].at("filename").get<std::string>();
    inputs_.push_back(watch_->add(fmt::format("{}{}{}", role, backing, depth), path));
  }
  size_t count = 0;
  for (const auto& layer : chain) {
    for (const std::string& file : data_files_of(layer)) {
      const std::string part = fmt::format("{}{}data {}", role, backing, ++count);
      // A campaign of format 1 has no hash of it.
      if (!recorded_ || recorded_->find(part) != nullptr)
        inputs_.push_back(watch_->add(part, fs::absolute(folder_for("args") / file)));
    }
  }
}

bool InputFinder::is_input(const std::string& role, const std::string& key,
                           const std::string& word) {
  // A file that the runs have made since is their output.
  if (recorded_)
    return recorded_->find(role) != nullptr;
  std::error_code no_path;
  const fs::path path = folder_for(key) / word;
  return fs::is_regular_file(path, no_path) && fs::file_size(path, no_path) > 0;
}

std::string InputFinder::disk_format(const std::string& role) {
  const auto made = made_disks_.find(role);
  return image_format(made != made_disks_.end() ? path_of(*made->second)
                                                : find_role(inputs_, role)->path);
}

std::vector<Input> keep_inputs(const std::vector<Input>& inputs, const fs::path& profile_folder,
                               const fs::path& campaign) {
  std::vector<Input> kept;
  for (const Input& input : inputs) {
    if (input.role.find(backing) != std::string::npos)
      throw InputError(
          fmt::format("--keep-inputs cannot move a disk that is backed by {}; flatten it "
                      "with qemu-img convert",
                      input.path));
    const fs::path place = place_of_copy(input.path, profile_folder);
    fs::create_directories((campaign / place).parent_path());
    if (fs::is_directory(input.path))
      fs::copy(fs::canonical(input.path), campaign / place,
               fs::copy_options::recursive | fs::copy_options::copy_symlinks |
                   fs::copy_options::overwrite_existing);
    else
      fs::copy_file(input.path, campaign / place, fs::copy_options::overwrite_existing);
    make_durable(open_input(campaign / place), campaign / place);
    kept.push_back({input.role, place.string(), input.sha256});
  }
  return kept;
}

} // namespace bootfarm
