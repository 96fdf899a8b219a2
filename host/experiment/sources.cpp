#include "host/experiment/sources.hpp"

#include <set>

#include <fmt/format.h>

#include "host/shipped.hpp"
#include "models/errors.hpp"
#include "models/text.hpp"
#include "parsers/profile/profile_reader.hpp"

namespace bootfarm {

namespace {

/// A file that the user names, or else the shipped one of that name in `shelf`.
fs::path own_or_shipped(const std::string& name, const fs::path& folder, std::string_view what,
                        const fs::path& shelf, std::string_view extension) {
  std::error_code unreadable;
  if (fs::exists(folder / name, unreadable) && !fs::is_directory(folder / name, unreadable))
    return folder / name;
  std::set<std::string> shipped;
  for (const fs::path& file : fs::directory_iterator(data_folder() / shelf))
    if (file.extension() == extension)
      shipped.insert(file.stem());
  if (!shipped.contains(name) && fs::exists(folder / (name + std::string(extension)), unreadable))
    throw InputError(
        fmt::format("there is no {0} '{1}'; did you mean '{1}{2}'?", what, name, extension));
  if (!shipped.contains(name))
    throw InputError(fmt::format("there is no {} '{}'; give a file, or a shipped one: {}", what,
                                 name, fmt::join(shipped, ", ")));
  return fs::canonical(data_folder() / shelf / (name + std::string(extension)));
}

} // namespace

void load_specification(const std::string& name, const fs::path& folder,
                        std::vector<SpecificationFile>& files) {
  const auto add = [&](const fs::path& path) {
    if (std::ranges::count(files, path.lexically_normal().string(), &SpecificationFile::path) == 0)
      files.push_back({path.lexically_normal(), read_file(path, limits::specification_bytes)});
  };
  const fs::path path = own_or_shipped(name, folder, "specification", "config/specs", ".spec");
  if (const auto pedl = fs::path(path).replace_extension(".pedl");
      path.extension() == ".medl" && fs::exists(pedl))
    add(pedl);
  add(path);
}

void load_bases(ProfileSource& source) {
  source.bases.clear();
  const fs::path top = fs::path(source.path).parent_path();
  std::vector<fs::path> chain{source.path};
  while (const auto named = next_base_of(source)) {
    try {
      const fs::path beside = fs::path(named->folder) / named->name;
      const fs::path path =
          own_or_shipped(named->name, top / named->folder, "profile", "config", ".toml");
      std::error_code unreadable;
      const bool is_loop = std::ranges::any_of(chain, [&](const fs::path& earlier) {
        return fs::equivalent(earlier, path, unreadable);
      });
      chain.push_back(path);
      if (is_loop)
        throw InputError(fmt::format("this makes a loop, {}; take one of them out",
                                     fmt::join(Words(chain.begin(), chain.end()), " extends ")));
      if (source.bases.size() == limits::bases)
        throw InputError(fmt::format("a profile has at most {} bases", limits::bases));
      source.bases.push_back(
          {path == top / beside ? beside : path, read_file(path, limits::profile_bytes)});
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: extends: {}", named->where, error.what()));
    }
  }
}

void load_specifications(ProfileSource& source) {
  source.specifications.clear();
  for (const auto& [name, where, folder] : specifications_in(source)) {
    try {
      load_specification(name, fs::path(source.path).parent_path() / folder, source.specifications);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: specs: {}", where, error.what()));
    }
  }
}

ProfileSource load_study_source(const std::string& name, std::vector<std::string> overrides) {
  const fs::path path = own_or_shipped(name, {}, "study", "config/studies", ".toml");
  return {path, read_file(path, limits::profile_bytes), std::move(overrides)};
}

ProfileSource load_profile_source(const std::string& name, std::vector<std::string> overrides) {
  const fs::path path = own_or_shipped(name, {}, "profile", "config", ".toml");
  const char* output = secure_getenv("BOOTFARM_OUTPUT");
  ProfileSource source{.path = path.string(),
                       .text = read_file(path, limits::profile_bytes),
                       .overrides = std::move(overrides),
                       .output = output != nullptr && *output != '\0' ? fs::absolute(output) : ""};
  load_bases(source);
  load_specifications(source);
  return source;
}

} // namespace bootfarm
