#include "workflows/read_console.hpp"

#include "host/campaign/console_codec.hpp"
#include "parsers/console/escape_filter.hpp"

namespace bootfarm {

std::function<std::string(uint64_t)> console_reader(const Series& series,
                                                    const std::vector<CampaignFolder>& folders) {
  // One pass over each journal finds them all.
  std::map<size_t, std::map<uint64_t, ConsoleExtent>> extents;
  for (const Group& group : series.failures().all()) {
    const auto [part, number] = series.locate(group.example);
    extents[part][number];
  }
  for (auto& [part, own] : extents)
    folders.at(part).read_runs([&, &own = own](const RunRecord& record) {
      if (own.contains(record.run))
        own[record.run] = record.console;
    });
  return [&series, &folders, extents](uint64_t run) -> std::string {
    const auto [part, number] = series.locate(run);
    try {
      const std::string console =
          console_text(folders[part].console_file(), extents.at(part).at(number));
      std::string text;
      EscapeFilter filter;
      std::string line;
      for (std::string_view rest = console; !rest.empty(); filter.take_answer())
        if (filter.take_line(rest, line) != 0 && !line.empty())
          text.append(std::exchange(line, {})).append("\n");
      return text + line;
    } catch (const InputError&) {
      return {};
    }
  };
}

} // namespace bootfarm
