#include "workflows/explain.hpp"

#include "host/campaign/console_codec.hpp"
#include "models/causes/clue_search.hpp"
#include "parsers/advice/markers.hpp"
#include "parsers/console/collected_lines.hpp"
#include "parsers/console/guest_shell.hpp"

namespace bootfarm {
namespace {

constexpr size_t no_group = SIZE_MAX;

/// By folder and then by run, the group of each run that is compared.
using Sample = std::vector<std::map<uint64_t, size_t>>;

void add_evenly(Sample& sample, const Series& series, const std::vector<uint64_t>& runs,
                size_t most, size_t group) {
  const size_t count = std::min(runs.size(), most);
  for (size_t i = 0; i < count; ++i) {
    const auto [part, number] = series.locate(runs[i * runs.size() / count]);
    sample.at(part).emplace(number, group);
  }
}

/// What a run had printed before its failure began.
Words lines_before_failure(const Stream& console, const Outcome& outcome, Duration slowest_pass) {
  const bool has_run_out = outcome.failure_class == FailureClass::timeout ||
                           outcome.failure_class == FailureClass::missing_marker ||
                           outcome.failure_class == FailureClass::reboot;
  // A run that hangs goes on printing when all that pass have ended.
  Words lines = guests_own_lines(plain_lines(console, outcome.line > 0 ? outcome.line : UINT64_MAX,
                                             outcome.failure_class == FailureClass::timeout
                                                 ? std::min(outcome.time, slowest_pass)
                                                 : Duration::max()));
  while (!lines.empty() && lines.back().starts_with("reboot: "))
    lines.pop_back();
  // The excerpt of any other failure is its report, or its check's output.
  while (!has_run_out && !lines.empty() &&
         outcome.excerpt.find(trim(lines.back())) != std::string::npos)
    lines.pop_back();
  return lines;
}

class TranscriptReader {
public:
  explicit TranscriptReader(size_t groups) : groups_(groups) {}

  void read(const CampaignFolder& folder, const RunRecord& record, size_t group) try {
    Stream console = console_stream(folder.console_file(), record.console);
    StreamSifter sifter;
    for (StreamItem& item : console)
      item.data = sifter.sift(item);
    // What follows the verdict is the farm's own typing.
    console.erase(std::ranges::find(console, StreamItem::Kind::wrap_up, &StreamItem::kind),
                  console.end());
    if (group == no_group && !console.empty())
      slowest_pass_ = std::max(slowest_pass_, console.back().stamp.at);
    add("", group,
        group == no_group ? guests_own_lines(plain_lines(console))
                          : lines_before_failure(console, record.outcome, slowest_pass_));
    for (size_t i = 0; i < sifter.names().size(); ++i)
      if (const auto text = sifter.file(i))
        add(sifter.names()[i], group, plain_lines({{StreamItem::Kind::bytes, {}, *text}}));
  } catch (const InputError&) {
    // A console that is damaged is one fewer to compare. Its verdict is in the journal.
  }

  std::vector<Clue> clues(double alpha) {
    std::erase_if(by_file_, [](const auto& file) { return file.second.passed.empty(); });
    std::vector<Clue> all;
    for (const auto& [file, transcripts] : by_file_)
      for (Clue& clue : search_clues(transcripts, alpha / static_cast<double>(by_file_.size()))) {
        clue.file = file;
        all.push_back(std::move(clue));
      }
    std::ranges::stable_sort(all, {}, &Clue::p_value);
    return all;
  }

private:
  void add(const std::string& file, size_t group, const Words& lines) {
    Transcripts& transcripts = by_file_[file];
    transcripts.failed.resize(groups_);
    (group == no_group ? transcripts.passed : transcripts.failed[group])
        .push_back(transcripts.number(lines));
  }

  size_t groups_;
  Duration slowest_pass_{};
  std::map<std::string, Transcripts> by_file_;
};

} // namespace

std::vector<Clue> explain_series(const Series& series, const std::vector<CampaignFolder>& folders) {
  auto groups = series.failures().ranked();
  groups.resize(std::min(groups.size(), limits::explained_groups));
  std::vector<uint64_t> passes;
  for (const Row& row : series.rows())
    if (row.verdict == Verdict::pass && !groups.empty())
      passes.push_back(row.run);
  if (passes.empty())
    return {};
  Sample sample(folders.size());
  add_evenly(sample, series, passes, limits::compared_passes, no_group);
  for (size_t group = 0; group < groups.size(); ++group)
    add_evenly(sample, series, groups[group].runs, limits::compared_failures, group);

  TranscriptReader reader(groups.size());
  // The passes come first, since they tell where a hang's lines end.
  std::vector<std::tuple<size_t, RunRecord, size_t>> failures;
  for (size_t part = 0; part < folders.size(); ++part)
    folders[part].read_runs([&](const RunRecord& record) {
      const auto chosen = sample[part].find(record.run);
      if (chosen == sample[part].end() || record.outcome.verdict == Verdict::error ||
          record.console.size == 0)
        return;
      if (chosen->second == no_group)
        reader.read(folders[part], record, no_group);
      else
        failures.emplace_back(part, record, chosen->second);
    });
  for (const auto& [part, record, group] : failures)
    reader.read(folders[part], record, group);
  return reader.clues(1 - series.manifest().gate.confidence);
}

} // namespace bootfarm
