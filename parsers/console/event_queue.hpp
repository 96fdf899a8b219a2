#pragma once

#include <utility>

#include "models/run/event.hpp"

namespace bootfarm {

/// The parser's output, in order. A failure's signature may need lines that are still to come, and
/// then all that follows the failure waits with it.
class EventQueue {
public:
  template <class What>
  void push(const Stamp& stamp, uint64_t line, What what) {
    events_.push_back({stamp, line, std::move(what)});
  }

  void push_unsigned(const Stamp& stamp, uint64_t line, FailureClass failure_class,
                     bool follows_report) {
    unsigned_ = events_.size();
    push(stamp, line,
         event::Failure{.failure_class = failure_class, .follows_report = follows_report});
  }

  void sign(const std::string& signature, const std::string& excerpt) {
    if (const auto place = std::exchange(unsigned_, std::nullopt)) {
      auto& failure = std::get<event::Failure>(events_[*place].what);
      failure.signature = signature;
      failure.excerpt = excerpt;
    }
  }

  void withdraw() {
    if (const auto place = std::exchange(unsigned_, std::nullopt))
      events_.erase(events_.begin() + static_cast<ptrdiff_t>(*place));
  }

  bool is_waiting() const { return unsigned_.has_value(); }

  /// The events that are ready.
  Events take() {
    if (!unsigned_)
      return std::exchange(events_, {});
    const auto held = events_.begin() + static_cast<ptrdiff_t>(*unsigned_);
    Events ready(std::make_move_iterator(events_.begin()), std::make_move_iterator(held));
    events_.erase(events_.begin(), held);
    unsigned_ = 0;
    return ready;
  }

private:
  Events events_;
  std::optional<size_t> unsigned_;
};

} // namespace bootfarm
