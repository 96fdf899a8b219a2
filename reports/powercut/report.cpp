#include "reports/powercut/report.hpp"

#include "reports/phrases.hpp"

#include <fmt/format.h>

namespace bootfarm {
namespace {

std::string describe_extent(const CutStudy& study) {
  const CutChoice& choice = study.plan.choice;
  if (study.plan.method == CutMethod::live)
    return "a sample of moments";
  if (study.is_exhaustive())
    return "every disk state that a cut can leave";
  if (choice.is_counted)
    return fmt::format("a sample of the {} states", choice.states);
  return choice.states > 1'000'000'000 ? "a sample of billions of states"
                                       : fmt::format("a sample of up to {} states", choice.states);
}

std::string cut_headline(const CutStudy& study) {
  const std::string& profile = study.series.manifest().profile;
  if (!study.plan.obstacle.empty())
    return profile + ": " + study.plan.obstacle;
  Words parts{
      fmt::format("{}: {} of {} {}", profile, study.failed() > 0 ? study.failed() : study.tested(),
                  count_of(study.tested(), "power cut"),
                  study.failed() > 0 ? "failed" : "recovered"),
      describe_extent(study)};
  std::ranges::copy(study.gaps(), std::back_inserter(parts));
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string describe_cut(const CutStudy& study, const CutFinding& finding) {
  const CrashState& state = finding.cut.state;
  const uint64_t first = study.recording.first;
  if (study.plan.method == CutMethod::live)
    return fmt::format("the earliest of these cuts came {} into the writing",
                       format_duration(finding.cut.at));
  if (state.writes == first && finding.cut.at == 0s)
    return "it fails before any write is made; check that the image passes [powercut.verify] and "
           "the stages before powercut.from on a second boot";
  Words lost;
  for (const auto& [from, to] : std::span(state.lost).first(std::min<size_t>(state.lost.size(), 8)))
    lost.push_back(std::to_string(from + 1 - first) +
                   (to - from > 1 ? fmt::format(" to {}", to - first) : ""));
  return fmt::format(
      "cut {} write {}{}, {} into the recording{}, with {} lost{}",
      state.torn_at > 0 ? "during" : "after", state.writes - first,
      state.torn_at > 0
          ? fmt::format(" with {} of it done", format_size(state.torn_at * sector_bytes))
          : "",
      format_duration(finding.cut.at),
      finding.stage.empty() ? "" : fmt::format(" and before stage '{}'", finding.stage),
      lost.empty() ? std::string(state.torn_at > 0 ? "nothing else" : "nothing")
                   : fmt::format("{} {}{}", state.lost_count() > 1 ? "writes" : "write",
                                 fmt::join(lost, ", "), state.lost.size() > 8 ? " and more" : ""),

      finding.is_smallest || state.lost.empty() ? "" : "; fewer lost writes may do the same");
}

std::string describe_write(const BlamedWrite& write) {
  constexpr std::array fates{"lost", "torn", "the last on the disk",
                             "with which it recovers again"};
  return fmt::format(
      "write {}, {}: {} at byte {} of {}{}{}", write.number,
      fates.at(static_cast<size_t>(write.fate)), format_size(write.bytes), write.offset, write.disk,
      write.partition.empty() ? "" : ", in " + write.partition,
      write.owners.empty() ? "" : fmt::format(": {}", fmt::join(write.owners, ", ")));
}

Section cut_failures(const CutView& view) {
  const CutStudy& study = view.study;
  Section section{"Failures"};
  const auto note = [&](std::string text) { section.blocks.emplace_back(Note{std::move(text)}); };
  auto groups = study.series.failures().ranked();
  for (size_t place = 0; const Group& group : groups) {
    section.blocks.emplace_back(excerpt_of(
        group,
        fmt::format("{} {}", group.kind, after_stage(study.series.manifest().stages, group.stage)),
        view.console_of(group.example)));
    if (place++ >= limits::groups_to_shrink)
      continue;
    const CutFinding finding = study.smallest_of(group);
    note(describe_cut(study, finding));
    if (study.plan.method == CutMethod::recorded && finding.booted_as == 0)
      note("its cause is not narrowed down yet; continue with: bootfarm resume " +
           shell_path(view.folder));
    for (const BlamedWrite& write : finding.writes)
      note(describe_write(write));
    Words files = finding.files;
    std::erase_if(files, [](const std::string& name) { return !name.starts_with('/'); });
    if (!files.empty())
      note(fmt::format("files at stake: {}", fmt::join(files, ", ")));
    if (!finding.console_line.empty())
      note("the guest's last line before it: " + finding.console_line);
    if (!finding.kept_disks.empty())
      note(fmt::format("the disks as the cut left them: {}", fmt::join(finding.kept_disks, ", ")));
    if (!finding.folder.empty())
      note(fmt::format("boot it again with: bootfarm replay {} {}", shell_path(finding.folder),
                       finding.booted_as));
  }
  for (const Group& group : study.series.errors().ranked())
    section.blocks.emplace_back(excerpt_of(group, "error", view.console_of(group.example)));
  return section;
}

Section cut_coverage(const CutStudy& study) {
  constexpr std::array meanings{"right after a promise",
                                "at a flush",
                                "after a small write",
                                "with one small write lost",
                                "with only the last write there",
                                "with a small write torn",
                                "in bulk data"};
  Section section{"What was covered"};
  const Recording& recording = study.recording;
  const auto& coverage = study.plan.choice.coverage;
  if (study.plan.method == CutMethod::live) {
    section.blocks.emplace_back(
        Note{fmt::format("the power was cut at seeded moments in the {} from powercut.from on, so "
                         "a bad moment shorter than "
                         "{} is easily missed",
                         format_duration(study.plan.end - study.plan.begin),
                         format_duration((study.plan.end - study.plan.begin) /
                                         std::max<uint64_t>(study.tested(), 1)))});
  } else {
    uint64_t sectors = 0;
    for (const Recording::Write& write : std::span(recording.writes).subspan(recording.first))
      sectors += write.sectors;
    section.blocks.emplace_back(
        Note{fmt::format("recorded {} of {} in all, and {} {}",
                         count_of(recording.writes.size() - recording.first, "write"),
                         format_size(sectors * sector_bytes), study.flushes(),
                         study.flushes() == 1 ? "flush" : "flushes")});
  }
  const auto splits_superblock = [&](const Recording::Write& write) {
    return recording.untorn_in(write) > 0;
  };
  if (std::ranges::any_of(std::span(recording.writes).subspan(recording.first), splits_superblock))
    section.blocks.emplace_back(
        Note{"the 1 KiB of an ext superblock was taken to be written whole; if your disk does not "
             "promise that, set powercut.tear_superblocks"});
  Grid grid{{"cuts", study.tested() == study.plan.choice.cuts.size() ? "covered" : "planned",
             "of this kind"}};
  for (size_t kind = 0; kind < coverage.size() && !study.is_exhaustive(); ++kind)
    if (coverage[kind].all > 0)
      grid.rows.push_back({meanings.at(kind), std::to_string(coverage[kind].covered),
                           std::to_string(coverage[kind].all)});
  if (!grid.rows.empty())
    section.blocks.emplace_back(std::move(grid));
  for (Plot& plot : write_plots(study))
    section.blocks.emplace_back(std::move(plot));
  return section;
}

Section cut_circumstances(const CutView& view) {
  const CutStudy& study = view.study;
  const Manifest& manifest = study.series.manifest();
  Section section{"Campaign"};
  const auto note = [&](std::string text) { section.blocks.emplace_back(Note{std::move(text)}); };
  for (const auto& [key, value] : manifest.labels)
    note(fmt::format("{}={}", key, value));
  note(fmt::format("fingerprint {}, seed {}, {} at -j {}, in {}", clip(manifest.fingerprint, 12),
                   manifest.seed, format_duration(study.series.costs().elapsed), manifest.jobs,
                   view.folder));
  if (!study.plan.obstacle.empty())
    note("see that run with: " + log_command_for(view.folder + "/recording", 1));
  else if (!study.series.merge().unfinished().empty())
    note("the cuts are not complete; continue with: bootfarm resume " + shell_path(view.folder));
  else if (study.decision() == Decision::accept && study.plan.method == CutMethod::recorded)
    note(study.is_exhaustive()
             ? "another recording may order its writes differently, so run this more than once"
             : "a larger -n tries more of the states");
  return section;
}

} // namespace

Conclusion conclude(const CutView& view) {
  const CutStudy& study = view.study;
  const Decision decision = study.decision();
  return {"powercut",
          study.series.manifest(),
          decision,
          std::array{"SURVIVED", "INCONCLUSIVE", "BROKEN"}.at(static_cast<size_t>(decision)),
          cut_headline(study),
          {cut_failures(view), study.plan.obstacle.empty() ? cut_coverage(study) : Section{},
           cut_circumstances(view)},
          json_report(view),
          study.series.costs().elapsed};
}

} // namespace bootfarm
