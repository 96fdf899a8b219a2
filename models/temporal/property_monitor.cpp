#include "models/temporal/property_monitor.hpp"

namespace bootfarm {

PropertyMonitor::PropertyMonitor(const Property& property, double bound, Duration born)
    : property_(&property), signals_(property.circuit, bound, born) {
  const Circuit& circuit = property.circuit;
  for (const auto& [opens, goal, allowance, from_start] : property.demands.deadlines)
    clocks_.push_back({circuit.cell_of(opens),
                       circuit.cell_of(goal),
                       {from_start ? born + allowance : Duration::max(), allowance}});
  for (const TermId trigger : property.demands.triggers)
    triggers_.push_back(circuit.cell_of(trigger));
  was_triggered_ = triggers_.empty();
}

bool PropertyMonitor::step(const Moment& moment, Duration now) {
  const bool is_overdue = missed_ && !missed_->met_at;
  if ((has_failed_ && !is_overdue) || !signals_.step(moment, now))
    return false;
  if (is_overdue && signals_.holds(missed_->goal))
    missed_->met_at = now;
  if (has_failed_)
    return false;
  const Property& property = *property_;
  endless_ = property.endless.step(
      endless_, [&](uint32_t atom) { return signals_.holds(property.endless_cells[atom]); });
  finite_ = property.finite.step(
      finite_, [&](uint32_t atom) { return signals_.holds(property.finite_cells[atom]); });
  bool is_waiting =
      (endless_ | static_cast<uint32_t>(property.finite.states[finite_].verdict == Truth::no)) != 0;
  for (Clock& clock : clocks_) {
    if (signals_.holds(clock.goal))
      clock.due.at = Duration::max();
    else if (signals_.holds(clock.opens))
      clock.due.at = std::min(clock.due.at, now + clock.due.allowance);
    is_waiting = is_waiting || clock.due.at != Duration::max();
  }
  for (size_t i = 0; !was_triggered_ && i < triggers_.size(); ++i)
    was_triggered_ = signals_.holds(triggers_[i]);
  witness_.add(moment, now);
  witness_.note_obligation(is_waiting);
  return true;
}

PropertyMonitor::Due PropertyMonitor::due() const {
  Due earliest;
  for (const Clock& clock : clocks_)
    earliest = clock.due.at < earliest.at ? clock.due : earliest;
  return earliest;
}

void PropertyMonitor::note_missed() {
  for (const Clock& clock : clocks_)
    if (!missed_ && clock.due.at == due().at)
      missed_ = {clock.due, clock.goal};
}

void PropertyMonitor::fail() {
  has_failed_ = !property_->restarts;
  endless_ = finite_ = 0;
  for (Clock& clock : clocks_)
    clock.due.at = Duration::max();
  witness_.note_obligation(false);
}

} // namespace bootfarm
