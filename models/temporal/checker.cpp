#include "models/temporal/checker.hpp"

#include <fmt/format.h>

#include "models/text.hpp"

namespace bootfarm {

Checker::Checker(const Specification& specification)
    : specification_(&specification), world_(specification.objects), feedback_(specification) {
  for (const Property& property : specification.properties) {
    const bool is_guests = property.circuit.reads_guest || property.circuit.on_every_line ||
                           property.for_each != Sort::none;
    watched_.push_back({is_guests ? guest : run});
  }
  add_object(Sort::none, undefined);
}

void Checker::add(const Record& record) {
  line_ = record.line;
  if (record.kind == Record::Kind::start && !gap_)
    begin(record);
  if (gap_)
    return;
  if (record.kind == Record::Kind::gap)
    return stop(record, record.text);
  if (record.kind == Record::Kind::lost)
    return stop(record, "the guest's buffer was full, and lost " + count_of(record.value, "event"));
  clock_check_.add(record);
  const Timebase clock = record.is_on_run_clock() ? run : guest;
  // A console line may have been read late, so only the run says when its deadlines pass.
  if (clock == guest && record.time > due_[guest])
    expire(guest, record.time);
  now_[clock] = std::max(now_[clock], record.time);
  has_times_[clock] |= record.is_timed && record.kind != Record::Kind::start &&
                       (clock == guest || record.time > Duration{});
  if (record.kind == Record::Kind::propositions)
    world_.forget_change();
  else if (auto problem = world_.apply(record))
    return stop(record, std::move(*problem));

  const World::Change& change = world_.change();
  if (change.has(Happening::created)) {
    add_object(change.sort, change.subject);
    feedback_.add_object(change.sort, change.subject, now_[guest]);
  }
  const Moment moment{record, world_, violated_};
  for (size_t property = 0; property < watched_.size(); ++property)
    step(property, moment);
  if (change.has(Happening::deleted))
    remove_object(change.subject);
  if (!specification_->rules.empty())
    feedback_.step(moment, now_[guest], now_[run]);
  violated_.clear();
}

void Checker::begin(const Record& record) {
  if (std::exchange(has_begun_, true))
    return stop(record, "the guest's trace starts over; check one boot at a time");
  const int64_t lacking = specification_->hooks() & ~record.value;
  std::vector<std::string> missing;
  for (size_t bit = 0; bit < hook::groups.size(); ++bit)
    if ((lacking >> bit & 1U) != 0)
      missing.push_back(lower_case(hook::groups.at(bit)));
  if (!missing.empty())
    stop(record, fmt::format("the firmware has no hooks for {}; build it with the header from "
                             "`bootfarm monitor --header`",
                             fmt::join(missing, " and ")));
}

void Checker::stop(const Record& record, std::string why) {
  gap_ = {std::nullopt, record.line, std::move(why)};
}

void Checker::step(size_t property, const Moment& moment) {
  Watched& watched = watched_[property];
  if (watched.untimed_line || lacks_clock(property))
    return;
  const bool is_timed = specification_->properties[property].circuit.is_timed;
  const Record& record = moment.record;
  const Duration now = now_[watched.clock];
  for (PropertyMonitor& monitor : watched.monitors) {
    const bool was_step = monitor.step(moment, now);
    // A bound of NaN, for a property that is for no object, equals nothing.
    if (first_miss_ && first_miss_->property == property && monitor.missed() &&
        !(monitor.bound() < first_miss_->bound || monitor.bound() > first_miss_->bound))
      first_miss_->missed = *monitor.missed();
    if (!was_step)
      continue;
    if (is_timed && !record.is_timed && record.is_on_run_clock() == (watched.clock == run)) {
      watched.untimed_line = record.line;
    } else if (monitor.verdict() == Truth::no) {
      raise(property, monitor,
            {.kind = Violation::Kind::became_false,
             .time = record.is_timed ? std::optional(now) : std::nullopt},
            "is violated");
      monitor.fail();
    } else if (is_timed) {
      due_[watched.clock] = std::min(due_[watched.clock], monitor.due().at);
    }
  }
}

std::optional<std::string> Checker::lateness() const {
  if (!first_miss_)
    return std::nullopt;
  const auto& [due, goal, met_at] = first_miss_->missed;
  if (met_at)
    return fmt::format("it came {} late, after {}", format_duration(*met_at - due.at),
                       format_duration(*met_at - due.at + due.allowance));
  return fmt::format(
      "it was at least {} late, and had not come when the trace ended",
      format_duration(std::max(now_[watched_[first_miss_->property].clock] - due.at, Duration{})));
}

bool Checker::awaits_lateness() const {
  constexpr int patience = 5;
  return first_miss_ && !first_miss_->missed.met_at &&
         watched_[first_miss_->property].clock == guest && !gap_ &&
         now_[guest] < first_miss_->missed.due.at + patience * first_miss_->missed.due.allowance;
}

void Checker::expire(Timebase clock, Duration time) {
  // One due time after another, so that violations and steering keep their order.
  while (due_[clock] < time) {
    const Duration due = std::exchange(due_[clock], Duration::max());
    for (size_t property = 0; property < watched_.size(); ++property) {
      Watched& watched = watched_[property];
      if (watched.clock != clock || watched.untimed_line || lacks_clock(property))
        continue;
      for (PropertyMonitor& monitor : watched.monitors) {
        if (monitor.due().at <= due) {
          raise(property, monitor, {.kind = Violation::Kind::missed_deadline, .time = due},
                "missed its deadline of " + format_duration(monitor.due().allowance));
          monitor.note_missed();
          if (!first_miss_)
            first_miss_ = {property, monitor.bound(), monitor.missed().value()};
          monitor.fail();
        }
        due_[clock] = std::min(due_[clock], monitor.due().at);
      }
    }
    if (violated_.empty())
      continue;
    now_[clock] = std::max(now_[clock], due);
    world_.forget_change();
    feedback_.step({{.line = line_}, world_, violated_}, now_[guest], now_[run]);
    violated_.clear();
  }
}

void Checker::let_run_time_pass(Duration time) {
  if (!gap_)
    expire(run, time);
}

std::optional<Duration> Checker::run_deadline() const {
  return gap_ || due_[run] == Duration::max() ? std::nullopt : std::optional(due_[run]);
}

void Checker::add_object(Sort sort, double key) {
  for (size_t i = 0; i < watched_.size(); ++i) {
    if (specification_->properties[i].for_each != sort)
      continue;
    Watched& watched = watched_[i];
    watched.monitors.emplace_back(specification_->properties[i], key, now_[watched.clock]);
    due_[watched.clock] = std::min(due_[watched.clock], watched.monitors.back().due().at);
  }
}

void Checker::remove_object(double key) {
  feedback_.remove_object(key);
  for (size_t property = 0; property < watched_.size(); ++property) {
    auto& monitors = watched_[property].monitors;
    if (const auto gone = std::ranges::find(monitors, key, &PropertyMonitor::bound);
        gone != monitors.end()) {
      close(property, *gone);
      monitors.erase(gone);
    }
  }
}

void Checker::close(size_t property, const PropertyMonitor& monitor) {
  Watched& watched = watched_[property];
  watched.was_triggered = watched.was_triggered || monitor.was_triggered();
  if (monitor.due().at != Duration::max() && !has_times_[watched.clock] && !watched.untimed_line)
    watched.untimed_line = std::max<uint64_t>(line_, 1);
  if (monitor.has_failed() || monitor.holds_at_end() || watched.untimed_line ||
      lacks_clock(property))
    return;
  watched.was_left_open = true;
  if (!specification_->properties[property].is_ongoing)
    raise(property, monitor, {.kind = Violation::Kind::left_open}, "is left open at the end");
}

void Checker::finish(bool run_has_times) {
  has_times_[run] |= run_has_times;
  feedback_.finish();
  clock_check_.finish();
  if (!gap_ && !has_begun_ && specification_->needs_trace())
    stop({}, "the guest sent no trace; call bootfarm_trace_start() in its firmware");
  for (size_t property = 0; !gap_ && property < watched_.size(); ++property)
    for (const PropertyMonitor& monitor : watched_[property].monitors)
      close(property, monitor);
}

void Checker::raise(size_t property, const PropertyMonitor& monitor, Violation violation,
                    std::string_view how) {
  violation.property = property;
  violation.line = line_;
  violation.signature =
      fmt::format("property '{}' {}", specification_->properties[property].name, how);
  if (const World::Object* object = world_.find(monitor.bound()))
    violation.signature += fmt::format(" for {} '{}'", name_of(object->sort), object->name);
  violation.witness = monitor.witness().describe(*specification_);
  if (violation.kind != Violation::Kind::left_open) {
    ++watched_[property].violations;
    violated_.emplace_back(property, monitor.bound());
  }
  violations_.push_back(std::move(violation));
}

bool Checker::lacks_clock(size_t property) const {
  return clock_fault() && watched_[property].clock == guest &&
         specification_->properties[property].circuit.is_timed;
}

std::string Checker::why_idle(const Property& property) const {
  const auto listed = [](std::string_view lead, const std::set<std::string>& known) {
    return known.empty() ? "" : fmt::format("; {}: {}", lead, fmt::join(known, ", "));
  };
  const std::string ran = listed("these tasks ran", world_.tasks_that_ran());
  for (const size_t object : property.circuit.objects())
    if (const auto& [sort, name] = specification_->objects[object]; !world_.has_appeared(object))
      return fmt::format(
          "the trace has no {} named '{}'{}", name_of(sort), name,
          sort == Sort::task && !ran.empty() ? ran : listed("it has", world_.names_of(sort)));
  for (const size_t object : property.circuit.objects())
    if (const auto& [sort, name] = specification_->objects[object];
        sort == Sort::task && !ran.empty() && !world_.has_run(object))
      return fmt::format("task '{}' never ran{}", name, ran);
  return "its premise was never true";
}

Standing Checker::standing(size_t index) const {
  const Watched& watched = watched_[index];
  const Property& property = specification_->properties[index];
  if (watched.violations > 0)
    return {Truth::no, false, PropertyResult::violated, {}, watched.violations};
  if (watched.untimed_line)
    return {Truth::open, false, PropertyResult::unjudged,
            fmt::format("it needs times, and line {} has none", *watched.untimed_line)};
  if (lacks_clock(index))
    return {Truth::open, false, PropertyResult::unjudged,
            "it needs times, and " + clock_fault().value_or("")};
  const Truth verdict = property.for_each == Sort::none ? monitor(index).verdict() : Truth::open;
  if (gap_ && verdict == Truth::open)
    return {verdict, false, PropertyResult::unjudged, gap_->text};
  if (watched.was_left_open)
    return {verdict, false, PropertyResult::left_open};
  const bool has_objects = std::ranges::all_of(
      property.circuit.objects(), [&](size_t object) { return world_.has_appeared(object); });
  if (!has_objects || (!watched.was_triggered &&
                       std::ranges::none_of(watched.monitors, &PropertyMonitor::was_triggered)))
    return {verdict, true, PropertyResult::never_exercised, why_idle(property)};
  return {verdict, true, PropertyResult::held};
}

} // namespace bootfarm
