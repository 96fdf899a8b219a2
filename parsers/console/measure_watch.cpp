#include "parsers/console/measure_watch.hpp"

#include "models/limits.hpp"
#include "parsers/console/guest_shell.hpp"
#include "parsers/quantities.hpp"

namespace bootfarm {

std::optional<event::Measured> MeasureWatch::last_match(size_t measure, const Line& line,
                                                        bool may_be_cut) const {
  const Pattern& pattern = rules_->measures[measure];
  std::optional<Span> last;
  for (auto span = line.find(pattern); span && span->end > span->begin;
       span = line.find(pattern, span->end))
    if (!(may_be_cut && span->end == line.text.size()) && !input_->is_echo(line, pattern, *span))
      last = span;
  if (!last)
    return std::nullopt;
  const auto groups = pattern.groups(line.text.substr(last->begin));
  return event::Measured{measure, groups.empty() ? std::nullopt : parse_printed_number(groups[1]),
                         valid_utf8(clip(line.text, limits::signature_bytes))};
}

void MeasureWatch::observe(Line line, bool may_be_cut) {
  if (states_.empty() || is_echo_of_job(line.text))
    return;
  const auto result = job_result_in(line.text);
  const Stamp stamp = line.last_arrival();
  // An output's last line may have no end, and the job's result then stands behind it.
  if (!result.empty())
    line.text = line.text.substr(0, result[0].data() - line.text.data());
  line.restart = std::min(line.restart, line.text.size());
  for (size_t measure = 0; measure < states_.size(); ++measure) {
    auto& [latest, has_own_match] = states_[measure];
    auto match = last_match(measure, line, may_be_cut && result.empty());
    latest = match ? match : latest;
    const bool ends_own_job = !result.empty() && result[1] == rules_->profile.measures[measure].job;
    if (ends_own_job || (match && !has_own_match))
      out_->push(stamp, line.number, latest.value_or(event::Measured{measure}));
    has_own_match = ends_own_job ? latest.has_value() : has_own_match;
    if (!result.empty())
      latest.reset();
  }
}

} // namespace bootfarm
