#include "models/campaign/series.hpp"

#include <cmath>
#include <utility>

namespace bootfarm {
namespace {

bool host_was_starved(const RunRecord& record) {
  const Duration lost = record.host.cpu_wait + record.host.suspended + record.outcome.host_lag;
  return lost * 4 > record.outcome.time || record.host.load > 2;
}

} // namespace

size_t Groups::add(uint64_t run, std::string_view kind, std::optional<size_t> stage,
                   const std::string& signature, const std::string& excerpt) {
  std::tuple key{kind, stage, signature};
  if (groups_.size() >= limits::signatures && !places_.contains(key))
    std::get<std::string>(key) = "(further signatures)";
  const auto [place, is_new] = places_.try_emplace(key, groups_.size());
  if (is_new)
    groups_.push_back({.kind = kind, .stage = stage, .signature = std::get<std::string>(key)});
  Group& group = groups_[place->second];
  group.runs.push_back(run);
  if (run < group.example) {
    group.example = run;
    group.excerpt = excerpt;
  }
  return place->second;
}

size_t Groups::add(uint64_t run, const RunRecord& record) {
  const Outcome& outcome = record.outcome;
  const size_t place = add(run, name_of(outcome.failure_class), outcome.last_stage(),
                           outcome.signature, outcome.excerpt);
  Group& group = groups_[place];
  group.boot = std::min(group.boot, outcome.boot);
  if (!record.board.empty())
    ++group.boards[record.board];
  if (!outcome.collected.empty() && run < group.collected_from) {
    group.collected = outcome.collected;
    group.collected_from = run;
  }
  return place;
}

std::vector<Group> Groups::ranked() const {
  std::vector<Group> result = groups_;
  for (Group& group : result)
    std::sort(group.runs.begin(), group.runs.end());
  std::stable_sort(result.begin(), result.end(), [](const Group& a, const Group& b) {
    return std::pair(b.runs.size(), a.example) < std::pair(a.runs.size(), b.example);
  });
  return result;
}

Series::Series(std::vector<Manifest> parts, Scope scope)
    : manifests_(std::move(parts)),
      tally_(tally_for_merge(manifest().gate, manifests_, 0)),
      merge_(manifest().gate, scope),
      known_runs_(manifest().gate.known.size()),
      totals_(manifest()),
      idle_reasons_(manifest().properties.size()) {}

void Series::add(JournalEntry entry) {
  auto* record = std::get_if<RunRecord>(&entry);
  if (record != nullptr)
    record->is_repeat = !tally_.has(record->run) && executions_.repeats(*record);
  if (const auto* stop = std::get_if<StopRecord>(&entry))
    costs_.farm_cpu += stop->farm_cpu;
  if (tally_.add(entry))
    describe(*record);
}

void Series::describe(const RunRecord& record) {
  const Outcome& outcome = record.outcome;
  const uint64_t run = offsets_.back() + record.run;
  totals_.add(record);
  for (const Finding& finding : outcome.findings)
    if (finding.signature != outcome.signature)
      findings_.add(run, name_of(finding.kind), std::nullopt, finding.signature, finding.excerpt);
  if (outcome.verdict == Verdict::error) {
    errors_.add(run, name_of(outcome.error_cause), std::nullopt, outcome.signature, {});
    return;
  }
  Row row{.run = run,
          .seed = record.seed,
          .launched = record.launched,
          .time = outcome.time,
          .ready = outcome.stage_times.empty() ? outcome.time : outcome.stage_times.back(),
          .observed = outcome.observed.value_or(-1ns),
          .first_stage_time = stage_times_s_.size(),
          .load = record.host.load,
          .part = static_cast<uint16_t>(offsets_.size() - 1),
          .stages = static_cast<uint16_t>(outcome.stage_times.size()),
          .verdict = outcome.verdict,
          .set_apart = outcome.ended_by_known,
          .is_timed = outcome.is_timed() && outcome.time > Duration{}};
  row.place = static_cast<uint32_t>(rows_.size());
  for (size_t i = 0; i < manifest().measures.size(); ++i)
    measures_.push_back(i < outcome.measures.size() && outcome.reached_last_stage
                            ? outcome.measures[i].value_or(NAN)
                            : NAN);
  row.boot = static_cast<uint32_t>(outcome.boot);
  row.board = static_cast<uint16_t>(std::ranges::find(boards_, record.board) - boards_.begin());
  if (row.board == boards_.size())
    boards_.push_back(record.board);
  for (const Duration time : outcome.stage_times)
    stage_times_s_.push_back(static_cast<float>(to_seconds(time)));
  for (const size_t stage : outcome.untimed_stages)
    if (stage < outcome.stage_times.size())
      stage_times_s_[row.first_stage_time + stage] = NAN;
  for (const size_t stage : outcome.skipped_stages)
    if (stage < outcome.stage_times.size())
      stage_times_s_[row.first_stage_time + stage] = skipped_stage;
  for (const size_t bug : outcome.known)
    known_runs_.at(bug).push_back(run);
  if (outcome.verdict == Verdict::fail) {
    row.group = static_cast<uint32_t>(failures_.add(run, record));
    row.host_suspect = manifest().clock == RunClock::host &&
                       outcome.failure_class == FailureClass::timeout && host_was_starved(record);
  } else if (!outcome.is_timed()) {
    ++inexact_times_;
  } else if (record.host.cpu_wait < row.ready) {
    row.cpu_wait = static_cast<float>(to_seconds(record.host.cpu_wait) / to_seconds(row.ready));
  }
  for (const FaultResult& result : record.faults) {
    row.fired |= result.fired ? static_cast<uint8_t>(1U << result.fault) : uint8_t{0};
    if (result.fired && outcome.verdict == Verdict::fail)
      detection_times_s_.push_back(to_seconds(outcome.time - result.at));
  }
  for (const Duration delay : outcome.steering_delays)
    steering_delays_s_.push_back(to_seconds(delay));
  for (size_t i = 0; i < std::min(idle_reasons_.size(), outcome.idle_reasons.size()); ++i)
    if (idle_reasons_[i].empty())
      idle_reasons_[i] = outcome.idle_reasons[i];
  rows_.push_back(row);
}

void Series::close_part() {
  for (auto row = rows_.begin() + static_cast<ptrdiff_t>(closed_rows_); row != rows_.end(); ++row) {
    row->counted = row->run - offsets_.back() <= tally_.last_counted() && !row->set_apart;
    last_run_ = std::max(last_run_, row->run);
  }
  closed_rows_ = rows_.size();
  const size_t next = offsets_.size();
  const Manifest& part = manifests_.at(next - 1);
  merge_.add(part, tally_);
  longest_shard_ = std::max(longest_shard_, tally_.elapsed());
  const bool more_shards = next < manifests_.size() && manifests_[next].seed == part.seed;
  if (!more_shards)
    costs_.elapsed += std::exchange(longest_shard_, {});
  if (next < manifests_.size()) {
    offsets_.push_back(more_shards ? offsets_.back() : last_run_);
    tally_ = tally_for_merge(manifest().gate, manifests_, next);
    return;
  }
  evidence_ = merge_.evidence();
  std::ranges::sort(rows_, {}, &Row::run);
  for (auto& runs : known_runs_)
    std::ranges::sort(runs);
}

std::pair<size_t, uint64_t> Series::locate(uint64_t run) const {
  size_t part = manifests_.size() - 1;
  while (part > 0 &&
         (run <= offsets_[part] || !manifests_[part].plan.shard.has(run - offsets_[part])))
    --part;
  return {part, run - offsets_[part]};
}

double Series::value_of(const Row& row, Figure::Kind kind, size_t place) const {
  if (kind == Figure::Kind::measure)
    return measures_.at(size_t{row.place} * manifest().measures.size() + place);
  if (!row.is_timed_pass())
    return NAN;
  if (kind != Figure::Kind::stage)
    return to_seconds(row.ready);
  size_t first = place;
  while (first > 0 && stage_times_s_[row.first_stage_time + first - 1] == skipped_stage)
    --first;
  return stage_time_s(row, place) - (first > 0 ? stage_time_s(row, first - 1) : 0);
}

std::vector<double> Series::values_of(const Figure& figure, LessWait less) const {
  const double usual_wait = figure.is_time() && less != LessWait::no ? cpu_wait().value_or(0) : 0;
  std::vector<double> sample;
  if (const auto place = figure.place_in(manifest()))
    for (const Row& row : rows_)
      if (const double value = value_of(row, figure.kind, *place);
          row.counted && !std::isnan(value)) {
        const double kept = 1 - (usual_wait > 0 && row.cpu_wait > 0 ? row.cpu_wait : usual_wait);
        sample.push_back(value * (less == LessWait::twice ? kept * kept : kept));
      }
  return sample;
}

std::optional<double> Series::cpu_wait() const {
  double waited_s = 0;
  double total_s = 0;
  for (const Row& row : rows_)
    if (row.is_timed_pass() && row.cpu_wait > 0) {
      waited_s += to_seconds(row.ready) * row.cpu_wait;
      total_s += to_seconds(row.ready);
    }
  return waited_s > 0 ? std::optional(waited_s / total_s) : std::nullopt;
}

std::vector<double> Series::times_s(std::optional<size_t> stage) const {
  if (stage)
    return values_of({Figure::Kind::stage, manifest().stages.at(*stage)});
  std::vector<double> sample;
  for (const Row& row : rows_)
    if (row.is_timed_pass())
      sample.push_back(to_seconds(row.time));
  return sample;
}

double Series::stage_time_s(const Row& row, size_t stage) const {
  const float time = stage_times_s_.at(row.first_stage_time + stage);
  return time == skipped_stage ? NAN : time;
}

} // namespace bootfarm
