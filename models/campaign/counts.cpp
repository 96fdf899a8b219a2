#include "models/campaign/counts.hpp"

#include <algorithm>

namespace bootfarm {

namespace {

void add_time(Counts::Timeliness& runs, Duration within, const Outcome& outcome, bool is_copy) {
  const bool passed = outcome.verdict == Verdict::pass;
  // A failure after the last stage leaves that stage's time as it was.
  const bool was_ready = !passed && outcome.reached_last_stage;
  const Duration time = was_ready ? outcome.stage_times.back() : outcome.time;
  if (time - outcome.host_lag > within)
    ++runs.over;
  else if (passed && outcome.time_exact && time <= within)
    runs.within += is_copy ? 0 : 1;
  else if (passed || (!was_ready && outcome.failure_class == FailureClass::timeout) ||
           (was_ready && (time > within || !outcome.untimed_stages.empty())))
    ++runs.unknown;
}

} // namespace

void Counts::add(const Gate& gate, const RunRecord& record) {
  const Outcome& outcome = record.outcome;
  if (outcome.verdict == Verdict::error) {
    errors += outcome.is_cut() ? 0 : 1;
    stand_errors += outcome.error_cause == ErrorCause::stand ? 1 : 0;
    doubts += outcome.error_cause == ErrorCause::unproven ? 1 : 0;
    return;
  }
  const bool is_copy = record.is_repeat && record.from_log;
  repeats += record.is_repeat && !is_copy ? 1 : 0;
  for (const size_t bug : outcome.known)
    ++known.at(bug);
  for (size_t i = 0; i < std::min(exercised.size(), outcome.properties.size()); ++i)
    exercised[i] += is_exercised(outcome.properties[i]) ? 1 : 0;
  if (outcome.ended_by_known) {
    ++set_apart;
    return;
  }
  for (size_t i = 0; i < timeliness.size(); ++i)
    add_time(timeliness[i], gate.time_limits[i].within, outcome, is_copy);
  if (outcome.verdict == Verdict::pass) {
    ++trials.passed;
    copies += is_copy ? 1 : 0;
    return;
  }
  ++trials.failed;
  ++classes.at(static_cast<size_t>(outcome.failure_class));
  for (const FailureClass later : outcome.later_classes)
    ++classes.at(static_cast<size_t>(later));
}

Counts& Counts::operator+=(const Counts& other) {
  trials.passed += other.trials.passed;
  trials.failed += other.trials.failed;
  set_apart += other.set_apart;
  repeats += other.repeats;
  errors += other.errors;
  copies += other.copies;
  stand_errors += other.stand_errors;
  doubts += other.doubts;
  for (size_t i = 0; i < std::min(exercised.size(), other.exercised.size()); ++i)
    exercised[i] += other.exercised[i];
  for (size_t i = 0; i < classes.size(); ++i)
    classes.at(i) += other.classes.at(i);
  for (size_t i = 0; i < known.size(); ++i)
    known[i] += other.known.at(i);
  for (size_t i = 0; i < timeliness.size(); ++i) {
    timeliness[i].within += other.timeliness.at(i).within;
    timeliness[i].over += other.timeliness.at(i).over;
    timeliness[i].unknown += other.timeliness.at(i).unknown;
  }
  return *this;
}

} // namespace bootfarm
