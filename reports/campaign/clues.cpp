#include "reports/campaign/clues.hpp"

#include "reports/phrases.hpp"

#include <fmt/format.h>

namespace bootfarm {
namespace {

std::string describe_clue(const Clue& clue) {
  const std::string what =
      clue.kind == Clue::Kind::order
          ? fmt::format("'{}' comes before '{}'", clue.lines.at(0), clue.lines.at(1))
          : fmt::format("'{}' is {}", clue.lines.at(0),
                        clue.kind == Clue::Kind::present ? "there" : "missing");
  return fmt::format("clue{}: {} in {:.3g}% of these failures, and in {:.3g}% of the passes",
                     clue.file.empty() ? "" : " in " + clue.file, what, 100 * clue.failed_share,
                     100 * clue.passed_share);
}

} // namespace

std::vector<Block> clue_notes(const CampaignView& view, const Group& group, size_t most) {
  const auto groups = view.series.failures().ranked();
  std::vector<Block> notes;
  for (const Clue& clue : view.clues)
    if (groups.at(clue.group).example == group.example && notes.size() < most)
      notes.emplace_back(Note{describe_clue(clue)});
  return notes;
}

Json clues_json(const CampaignView& view) {
  const auto groups = view.series.failures().ranked();
  Json clues = Json::array();
  for (const Clue& clue : view.clues)
    clues.push_back({{"class", groups.at(clue.group).kind},
                     {"signature", groups[clue.group].signature},
                     {"kind", name_of(clue.kind)},
                     {"lines", clue.lines},
                     {"file", clue.file.empty() ? Json() : Json(clue.file)},
                     {"failed_share", clue.failed_share},
                     {"passed_share", clue.passed_share},
                     {"p_value", clue.p_value}});
  return clues;
}

Conclusion conclude_clues(const CampaignView& view) {
  const Manifest& manifest = view.series.manifest();
  const Trials trials = view.series.everything().trials;
  Section section{"Clues"};
  auto groups = view.series.failures().ranked();
  groups.resize(std::min(groups.size(), limits::explained_groups));
  for (const Group& group : groups) {
    section.blocks.emplace_back(
        excerpt_of(group, std::string(group.kind), view.console_of(group.example)));
    std::ranges::move(clue_notes(view, group, SIZE_MAX), std::back_inserter(section.blocks));
  }
  std::string headline =
      fmt::format("{} from {} failed and {} passed runs", count_of(view.clues.size(), "clue"),
                  trials.failed, trials.passed);
  if (trials.failed == 0 || trials.passed == 0)
    headline += "; it takes some of each";
  else if (view.clues.empty())
    section.blocks.emplace_back(
        Note{"chance explains every difference; more failures would show a weaker one, and so may "
             "a log under [collect] with when = \"always\""});
  return {"explain",
          manifest,
          Decision::accept,
          view.clues.empty() ? "NO CLUE" : "CLUES",
          manifest.profile + ": " + headline,
          {section},
          json_line({{"format", 1},
                     {"profile", manifest.profile},
                     {"passed", trials.passed},
                     {"failed", trials.failed},
                     {"clues", clues_json(view)}})};
}

} // namespace bootfarm
