#pragma once

#include <set>
#include <span>
#include <utility>

#include "models/run/event.hpp"

namespace bootfarm {

/// The parser's output, in order. A failure's signature may need lines that are still to come, and
/// then all that follows the failure waits with it.
class EventQueue {
public:
  /// An event's place among all of a run.
  using Place = uint64_t;

  template <class What>
  void push(const Stamp& stamp, uint64_t line, What what) {
    events_.emplace_back(Event{stamp, line, std::move(what)});
  }

  Place push_unsigned(const Stamp& stamp, uint64_t line, event::Failure failure) {
    push(stamp, line, std::move(failure));
    return *unsigned_.insert(taken_ + events_.size() - 1).first;
  }

  event::Failure& failure_at(Place place) {
    return std::get<event::Failure>(events_.at(place - taken_).value().what);
  }

  void release(Place place) { unsigned_.erase(place); }

  void withdraw(Place place) {
    events_.at(place - taken_).reset();
    release(place);
  }

  bool is_waiting() const { return !unsigned_.empty(); }

  /// The events that are ready.
  Events take() {
    const size_t count = is_waiting() ? *unsigned_.begin() - taken_ : events_.size();
    Events ready;
    for (auto& event : std::span(events_).first(count))
      if (event)
        ready.push_back(std::move(*event));
    events_.erase(events_.begin(), events_.begin() + static_cast<ptrdiff_t>(count));
    taken_ += count;
    return ready;
  }

private:
  std::vector<std::optional<Event>> events_;
  Place taken_ = 0;
  std::set<Place> unsigned_;
};

} // namespace bootfarm
