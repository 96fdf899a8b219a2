#include "models/run/property_watch.hpp"
#include "models/text.hpp"

namespace bootfarm {

void feed_checker(Checker& checker, const Profile& profile, const Event& event) {
  if (const auto* traced = std::get_if<event::Traced>(&event.what))
    return checker.add(traced->record);
  const auto* reached = std::get_if<event::StageReached>(&event.what);
  if (reached == nullptr || reached->is_skipped)
    return;
  const std::string& name = profile.stages.at(reached->stage).name;
  checker.add({.kind = Record::Kind::stage,
               .is_timed = event.stamp.exact,
               .id = profile.specification->place_of_stage(name),
               .time = event.stamp.at,
               .line = event.line,
               .text = name});
}

std::optional<PropertyWatch::Failure> PropertyWatch::take_failure() {
  if (checker_.has_news()) {
    const Violation first = checker_.take_violations().front();
    return Failure{
        {FailureClass::property_violation, first.signature, witness_lines(first.witness)},
        first.line};
  }
  const auto& gap = checker_.gap();
  if (!gap || is_whole_)
    return std::nullopt;
  // Counts and advice follow the first clause, and would give each run a signature of its own.
  return Failure{{FailureClass::parser_error, gap->text.substr(0, gap->text.find_first_of(",;")),
                  gap->text + "\n"},
                 gap->line};
}

void PropertyWatch::finish(bool run_has_times) {
  checker_.finish(run_has_times);
  is_whole_ = !checker_.gap();
  for (size_t property = 0; property < profile_->specification->properties.size(); ++property)
    at_finish_.push_back(checker_.standing(property));
}

std::optional<std::string> PropertyWatch::why_unjudged() const {
  for (size_t property = 0; property < at_finish_.size(); ++property)
    if (at_finish_[property].result == PropertyResult::unjudged)
      return "property '" + profile_->specification->properties[property].name +
             "' needs times, and " + checker_.clock_fault().value_or("the console has none");
  return std::nullopt;
}

void PropertyWatch::note_results(Outcome& outcome) const {
  using enum PropertyResult;
  outcome.properties.clear();
  outcome.idle_reasons.clear();
  for (size_t property = 0; property < profile_->specification->properties.size(); ++property) {
    Standing standing = checker_.standing(property);
    if (standing.result != violated && at_finish_.empty())
      standing.result = unjudged;
    else if (standing.result == unjudged)
      standing = at_finish_[property];
    outcome.properties.push_back(standing.result);
    if (standing.result == never_exercised) {
      outcome.idle_reasons.resize(property);
      outcome.idle_reasons.emplace_back(clip(standing.reason, limits::signature_bytes));
    }
  }
}

void PropertyWatch::note_steering(Outcome& outcome, bool is_last) {
  if (is_last)
    checker_.feedback().finish();
  for (const Steered& steered : checker_.feedback().take_answered()) {
    if (steered.answer != Steered::Answer::done)
      ++outcome.steering_failures;
    else if (++outcome.steering_done <= limits::findings_per_run)
      outcome.steering_delays.push_back(steered.delay);
    if (steering_log_.size() < limits::kib)
      steering_log_ += steered.in_words() + "\n";
  }
  if (is_last && outcome.verdict == Verdict::fail &&
      outcome.failure_class == FailureClass::property_violation) {
    if (const auto lateness = checker_.lateness();
        lateness && outcome.signature.find("missed its deadline") != std::string::npos)
      outcome.excerpt += *lateness + "\n";
    outcome.excerpt += steering_log_;
  }
}

} // namespace bootfarm
