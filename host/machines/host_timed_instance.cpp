#include "host/machines/host_timed_instance.hpp"

namespace bootfarm {
namespace {

// While a console trickles it is read at this pace, which is also the grain of its times.
constexpr Duration read_interval = 5ms;
// Waking the actors costs more than a read, so a trickle reaches them this often, or when it stops.
constexpr Duration delivery_interval = 40ms;
// The same, for text that needs no answer. Its times are taken as it is read, so no verdict moves.
constexpr Duration lazy_interval = 250ms;
// For the rest of a line that may end the run.
constexpr Duration hot_read_interval = 1ms;
constexpr size_t longest_marker = 256;
// A read this large is no trickle, and a pause would hold the guest up.
constexpr size_t large_read = 4 * limits::kib;
} // namespace

HostTimedInstance::HostTimedInstance(Launch launch, Machine::Sink sink)
    : LiveInstance(std::move(launch), std::move(sink)),
      tick_timer_(launch_.loop->io),
      read_timer_(launch_.loop->io) {}

void HostTimedInstance::begin() {
  // A hold-up since the launch may have delayed this very call.
  const auto now = Clock::now();
  held_ = heartbeat_->held(now) - std::min(heartbeat_->lag(now), Duration(now - launched_));
  when(console_, readable, &HostTimedInstance::follow_console);
  // The monitor answers with the first deadline.
  pending_.push_back({Kind::tick});
  deliver();
}

void HostTimedInstance::obey(const Steering& steering, size_t credit) {
  credit_ += static_cast<int64_t>(credit);
  if (paused_at_ && credit_ > 0)
    follow_console();
  type(steering.keys);
  for (const Order order : steering.orders)
    carry_out(order);
  if (steering.wake)
    wake_at(*steering.wake);
}

void HostTimedInstance::wake_at(Duration time) {
  after(tick_timer_, launched_ + time, &HostTimedInstance::tick);
}

void HostTimedInstance::emit(Kind kind, std::string data) {
  const auto now = kind == Kind::cut ? launched_ + cut_at_.value_or(0s) : Clock::now();
  Stamp stamp{now - launched_};
  if (const Duration held = heartbeat_->held(now) - held_;
      held >= read_interval && kind != Kind::cut) {
    held_ += held;
    pending_.push_back({Kind::held, {stamp.at, std::min(held, stamp.at - certain_until_)}});
  }
  if (kind == Kind::tick) {
    certain_until_ = stamp.at;
  } else {
    const Duration paused = paused_at_ ? now - *paused_at_ : Duration{};
    stamp.lag = std::min(std::max(heartbeat_->lag(now), paused), stamp.at - certain_until_);
  }
  pending_.push_back({kind, stamp, std::move(data)});
}

void HostTimedInstance::look_for_last_marker(std::string_view bytes) {
  if (!launch_.pace.last_marker || bytes.size() >= large_read)
    return;
  line_ += bytes;
  may_be_ready_ = launch_.pace.last_marker->may_match(line_);
  line_.erase(
      0, std::max(line_.rfind('\n') + 1, line_.size() - std::min(line_.size(), longest_marker)));
}

size_t HostTimedInstance::read_console() {
  const std::string_view bytes = cut_at_ ? std::string_view() : receive();
  if (!bytes.empty()) {
    had_output_ = true;
    emit(Kind::bytes, std::string(bytes));
    look_for_last_marker(bytes);
  }
  return bytes.size();
}

void HostTimedInstance::follow_console() {
  if (cut_at_)
    return;
  if (credit_ <= 0) {
    paused_at_ = paused_at_.value_or(Clock::now());
    return;
  }
  const size_t count = read_console();
  paused_at_.reset();
  const auto now = Clock::now();
  const bool trickles = count > 0 && count < large_read && !launch_.pace.is_eager;
  const bool is_hot = std::exchange(may_be_ready_, false);
  const bool is_lazy = launch_.pace.last_marker && !is_hot && count < large_read;
  const auto due = pending_.empty() ? now
                                    : launched_ + pending_.front().stamp.at +
                                          (is_lazy ? lazy_interval : delivery_interval);
  if (now >= due || is_hot || (!is_lazy && !trickles))
    deliver();
  // On one grid for all children, so that a single wake-up serves them.
  const auto next_read = is_hot && !line_.empty()
                             ? now + hot_read_interval
                             : now + read_interval - now.time_since_epoch() % read_interval;
  if (!console_.is_open()) {
    deliver();
    return on_console_end();
  }
  if (count > 0)
    return after(read_timer_, trickles ? next_read : now, &HostTimedInstance::follow_console);
  when(console_, readable, &HostTimedInstance::follow_console);
  if (!pending_.empty())
    after(read_timer_, due, &HostTimedInstance::follow_console);
}

void HostTimedInstance::report(Kind kind, std::string data) {
  read_console();
  emit(kind, std::move(data));
  deliver();
}

void HostTimedInstance::tick() {
  if (!cut_at_)
    report(Kind::tick, {});
}

void HostTimedInstance::conclude(StreamItem last) {
  emit(last.kind, std::move(last.data));
  read_timer_.cancel();
  tick_timer_.cancel();
}

} // namespace bootfarm
