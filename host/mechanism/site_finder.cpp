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

/// Under `folder` by the longest end of its path that is there, or else where it was compiled. A
/// program names any path that it likes, so only sources are read.
std::optional<fs::path> locate_source(const fs::path& path, const std::optional<fs::path>& folder) {
  static const Pattern is_source(R"(\.(?:[ch](?:pp|xx)?|cc|hh|inc)$)");
  if (!is_source.matches(path.string()))
    return std::nullopt;
  std::vector<fs::path> places{path};
  const fs::path relative = path.relative_path();
  fs::path end;
  for (auto part = relative.end(); folder && part != relative.begin();) {
    --part;
    places.push_back(*folder / (end = end.empty() ? *part : *part / end));
  }
  std::error_code unreadable;
  for (auto place = places.rbegin(); place != places.rend(); ++place)
    if (fs::is_regular_file(*place, unreadable) &&
        fs::file_size(*place, unreadable) <= limits::source_bytes)
      return *place;
  return std::nullopt;
}

/// The sites of one file of a program, by function.
using FileSites = std::vector<std::vector<Site>>;

/// Those that the source confirms. If it confirms hardly any, it is not what was compiled.
FileSites check_against(const CSource& source, const FileSites& found, const LineTable& lines) {
  FileSites kept;
  size_t all = 0;
  size_t confirmed = 0;
  for (const std::vector<Site>& sites : found) {
    std::vector<Site>& own = kept.emplace_back();
    for (Site site : sites) {
      const std::string_view text = source.line(site.source.line);
      site.source.text = clip(trim(text.substr(0, text.find('\r'))), limits::signature_bytes);
      const auto position_of = [&](uint64_t address) -> std::optional<CSource::Position> {
        const LineTable::Row* row = lines.find(address);
        return row != nullptr && row->file == lines.find(site.address())->file
                   ? std::optional(CSource::Position{row->line, row->column})
                   : std::nullopt;
      };
      if (confirm_site(site, source, position_of))
        own.push_back(std::move(site));
    }
    doubt_merged_stores(
        own,
        [&](const Site& site) {
          return source.statement_at({site.source.line, site.source.column});
        },
        source);
    all += sites.size();
    confirmed += own.size();
  }
  constexpr size_t rarest = 8;
  return rarest * confirmed >= all ? kept : found;
}

} // namespace

std::vector<Site> find_program_sites(const SiteSearch& search) {
  const Code code = read_executable(search.program, search.debug_file);
  const LineTable lines(search.debug_file.empty() ? search.program : search.debug_file);
  const Pattern wanted(search.functions);
  std::map<std::string, FileSites> by_file;
  for (const Function& function : code.functions) {
    // A function that is asked for by name is wanted also without lines.
    const bool has_lines = lines.find(function.address) != nullptr;
    if (!wanted.matches(function.name) ||
        (!has_lines && !lines.is_empty() && search.functions.empty()))
      continue;
    std::map<std::string, std::vector<Site>> own;
    for (Site& site : find_sites(code, function)) {
      const LineTable::Row* row = lines.find(site.address());
      if (row != nullptr)
        site.source = {lines.file_of(*row).name, row->line, row->column};
      if (row != nullptr || !has_lines)
        own[row != nullptr ? lines.file_of(*row).path : ""].push_back(std::move(site));
    }
    for (auto& [path, sites] : own)
      by_file[path].push_back(std::move(sites));
  }
  std::vector<Site> all;
  for (auto& [path, found] : by_file) {
    if (const auto file = locate_source(path, search.source_folder))
      found = check_against(CSource(read_file(*file, limits::source_bytes)), found, lines);
    for (std::vector<Site>& sites : found)
      std::ranges::move(sites, std::back_inserter(all));
  }
  return all;
}

} // namespace bootfarm::mechanism
