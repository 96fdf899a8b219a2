#include "reports/campaign/trouble.hpp"

#include "models/limits.hpp"
#include "reports/campaign/clues.hpp"
#include "reports/phrases.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace bootfarm {
namespace {

std::string error_title(std::string_view cause) {
  if (cause == name_of(ErrorCause::unproven))
    return "error that the guest may have caused";
  if (cause == name_of(ErrorCause::unwatched))
    return "error while the farm was held up, not counted as a failure";
  if (cause == name_of(ErrorCause::stopped))
    return "stopped by the farm, not counted as a failure";
  return fmt::format("error of the {}, not counted as a failure", cause);
}

Excerpt excerpt_of_failure(const CampaignView& view, const Group& group) {
  std::string where = after_stage(view.series.manifest().stages, group.stage);
  if (group.boot > 1)
    where += fmt::format(", first in boot {}", group.boot);
  if (group.boards.size() == 1 && view.summary.boards.size() > 1)
    where += fmt::format(", only on board '{}'", group.boards.begin()->first);
  return excerpt_of(group, fmt::format("{} {}", group.kind, where), view.console_of(group.example));
}

/// The end of a console, from the start of a line.
std::string end_of_console(std::string console) {
  if (console.size() <= limits::group_console_bytes)
    return console;
  console.erase(0, console.size() - limits::group_console_bytes);
  return "[…]\n" + console.substr(console.find('\n') + 1);
}

} // namespace

Section failures(const CampaignView& view) {
  Section section{"Failures"};
  size_t console_bytes = 0;
  for (size_t place = 0; const Group& group : view.summary.failures) {
    Excerpt shown = excerpt_of_failure(view, group);
    if (view.read_console && console_bytes < limits::page_console_bytes)
      shown.console = end_of_console(view.read_console(group.example));
    console_bytes += shown.console.size();
    section.blocks.emplace_back(std::move(shown));
    // Only the largest groups have clues, and looking for them ranks all groups.
    if (place++ < limits::explained_groups && !view.clues.empty())
      std::ranges::move(clue_notes(view, group, 2), std::back_inserter(section.blocks));
    for (const CollectedFile& file : group.collected)
      section.blocks.emplace_back(
          Excerpt{fmt::format("the end of {}{}", file.name,
                              file.is_cut ? ", of which only a part was collected" : ""),
                  fmt::format("{} --file {}", view.console_of(group.collected_from),
                              shell_quote(file.name)),
                  file.excerpt, false});
  }
  if (view.series.manifest().keeps_disks && !view.summary.failures.empty())
    section.blocks.emplace_back(
        Note{fmt::format("the disks of up to {} failed runs are in {}", limits::kept_disks,
                         view.folder.empty() ? "each folder's disks/" : view.folder + "/disks")});
  return section;
}

Section other_trouble(const CampaignView& view) {
  Section section{"Other trouble"};
  for (size_t i = 0; const KnownBug& bug : view.series.manifest().gate.known) {
    const auto& runs = view.series.known_runs()[i++];
    const auto title = fmt::format("{} × known bug {}, tolerated in {} of runs: {}", runs.size(),
                                   bug.ticket, format_percent(bug.rate), bug.signature);
    section.blocks.push_back(runs.empty() ? Block(Note{title})
                                          : Excerpt{title, view.console_of(runs.front())});
  }
  for (const Group& group : view.series.errors().ranked())
    section.blocks.emplace_back(
        excerpt_of(group, error_title(group.kind), view.console_of(group.example)));
  for (const Group& group : view.series.findings().ranked())
    section.blocks.emplace_back(excerpt_of(group, fmt::format("also seen, {}", group.kind),
                                           view.console_of(group.example)));
  return section;
}

std::vector<Block> trouble_in_brief(const CampaignView& view) {
  constexpr size_t most_groups = 4;
  const auto& groups = view.summary.failures;
  std::vector<Block> lines;
  for (size_t place = 0; place < std::min(groups.size(), most_groups); ++place) {
    Excerpt shown = excerpt_of_failure(view, groups[place]);
    lines.emplace_back(Excerpt{std::move(shown.title), std::move(shown.command)});
    std::ranges::move(clue_notes(view, groups[place], 1), std::back_inserter(lines));
  }
  if (groups.size() > most_groups)
    lines.emplace_back(Note{"and " + count_of(groups.size() - most_groups, "more signature")});
  size_t others = 0;
  for (const Block& block : other_trouble(view).blocks)
    if (const auto* shown = std::get_if<Excerpt>(&block);
        shown != nullptr && ++others <= most_groups)
      lines.emplace_back(Excerpt{shown->title, shown->command});
  if (others > most_groups)
    lines.emplace_back(Note{fmt::format("and {} more that failed no run", others - most_groups)});
  return lines;
}

} // namespace bootfarm
