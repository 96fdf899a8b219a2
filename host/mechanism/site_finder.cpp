#include "host/mechanism/site_finder.hpp"

#include "models/limits.hpp"
#include "models/text.hpp"
#include "parsers/mechanism/debug_info.hpp"
#include "parsers/mechanism/executable.hpp"
#include "parsers/mechanism/site_check.hpp"
#include "parsers/pattern.hpp"

#include <map>

namespace bootfarm::mechanism {
namespace {

class Sources {
public:
  explicit Sources(std::optional<fs::path> folder) : folder_(std::move(folder)) {}

  /// Null if it is not there. A program names any path that it likes, so only sources are read.
  const CSource* find(const std::string& path) {
    static const Pattern is_source(R"(\.(?:[ch](?:pp|xx)?|cc|hh|inc)$)");
    const auto [place, is_new] = files_.try_emplace(path);
    if (const auto found = is_new && is_source.matches(path) ? locate(path) : std::nullopt)
      place->second = std::make_unique<CSource>(read_file(*found, limits::source_bytes));
    return place->second.get();
  }

private:
  /// Under the folder, by the longest end of its path that is there.
  std::optional<fs::path> locate(const fs::path& path) const {
    std::vector<fs::path> places{path};
    fs::path end;
    for (auto part = path.end(); folder_ && --part != path.begin();)
      places.push_back(*folder_ / (end = end.empty() ? *part : *part / end));
    if (folder_ && path.is_relative())
      places.push_back(*folder_ / path);
    std::error_code unreadable;
    for (auto place = places.rbegin(); place != places.rend(); ++place)
      if (fs::is_regular_file(*place, unreadable) &&
          fs::file_size(*place, unreadable) <= limits::source_bytes)
        return *place;
    return std::nullopt;
  }

  std::optional<fs::path> folder_;
  std::map<std::string, std::unique_ptr<CSource>> files_;
};

/// False if the site is to be left out.
bool place_in_source(Site& site, const LineTable& lines, Sources& sources) {
  const LineTable::Row* row = lines.find(site.address());
  if (row == nullptr)
    return false;
  site.source = {lines.file_of(*row).name, row->line, row->column};
  const CSource* source = sources.find(lines.file_of(*row).path);
  if (source == nullptr)
    return true;
  const std::string_view text = source->line(row->line);
  site.source.text = clip(trim(text.substr(0, text.find('\r'))), limits::signature_bytes);
  return confirm_site(site, *source, [&](uint64_t address) -> std::optional<CSource::Position> {
    const LineTable::Row* other = lines.find(address);
    return other != nullptr && other->file == row->file
               ? std::optional(CSource::Position{other->line, other->column})
               : std::nullopt;
  });
}

} // namespace

std::vector<Site> find_program_sites(const SiteSearch& search) {
  const Code code = read_executable(search.program, search.debug_file);
  const LineTable lines(search.debug_file.empty() ? search.program : search.debug_file);
  const Pattern wanted(search.functions);
  Sources sources(search.source_folder);
  std::vector<Site> sites;
  for (const Function& function : code.functions) {
    // A function that is asked for by name is wanted also without lines.
    const bool has_lines = lines.find(function.address) != nullptr;
    if (!wanted.matches(function.name) ||
        (!has_lines && !lines.is_empty() && search.functions.empty()))
      continue;
    for (Site& site : find_sites(code, function))
      if (!has_lines || place_in_source(site, lines, sources)) {
        site.shape = {};
        sites.push_back(std::move(site));
      }
  }
  return sites;
}

} // namespace bootfarm::mechanism
