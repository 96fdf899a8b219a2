#include "host/machines/host_timed_instance.hpp"

#include <csignal>
#include "models/run/injection.hpp"
#include "parsers/qemu/monitor_answers.hpp"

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
// The UART holds one break at a time.
constexpr Duration between_breaks = 60ms;

} // namespace

HostTimedChild::HostTimedChild(asio::io_context& io, const Heartbeat& heartbeat, LaunchSpec spec,
                               Launcher::Sink sink)
    : LiveChild(io, std::move(spec), std::move(sink)),
      tick_timer_(io),
      heartbeat_(&heartbeat),
      read_timer_(io),
      sysrq_timer_(io) {}

void HostTimedChild::begin() {
  // A hold-up since the launch may have delayed this very call.
  const auto now = Clock::now();
  held_ = heartbeat_->held(now) - std::min(heartbeat_->lag(now), Duration(now - launched_));
  when(console_, readable, &HostTimedChild::follow_console);
  // The monitor answers with the first deadline.
  pending_.push_back({Kind::tick});
  deliver();
}

void HostTimedChild::obey(const Steering& steering, size_t credit) {
  credit_ += static_cast<int64_t>(credit);
  if (paused_at_ && credit_ > 0)
    follow_console();
  if (held_keys_)
    *held_keys_ += steering.keys;
  else
    send_input(steering.keys);
  for (const Order order : steering.orders)
    carry_out(order);
  if (sysrq_keys_.empty() && !steering.sysrq.empty()) {
    sysrq_keys_ = steering.sysrq;
    send_break();
  }
  if (steering.wake)
    wake_at(*steering.wake);
}

void HostTimedChild::wake_at(Duration time) {
  after(tick_timer_, launched_ + time, &HostTimedChild::tick);
}

void HostTimedChild::emit(Kind kind, std::string data) {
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

void HostTimedChild::look_for_last_marker(std::string_view bytes) {
  if (!spec().last_marker || bytes.size() >= large_read)
    return;
  line_ += bytes;
  may_be_ready_ = spec().last_marker->may_match(line_);
  line_.erase(
      0, std::max(line_.rfind('\n') + 1, line_.size() - std::min(line_.size(), longest_marker)));
}

/// At QEMU's word, or at the first byte if that is read sooner.
void HostTimedChild::note_restored() {
  if (!spec().checkpoint || std::exchange(is_restored_, true))
    return;
  emit(Kind::restored, {});
  const Duration now = pending_.back().stamp.at;
  for (StreamItem item : spec().checkpoint->console) {
    item.stamp.at += now;
    pending_.push_back(std::move(item));
  }
  deliver();
}

size_t HostTimedChild::read_console() {
  const std::string_view bytes = cut_at_ ? std::string_view() : console_.read();
  if (!bytes.empty()) {
    had_output_ = true;
    note_restored();
    emit(Kind::bytes, std::string(bytes));
    look_for_last_marker(bytes);
  }
  return bytes.size();
}

void HostTimedChild::follow_console() {
  if (cut_at_)
    return;
  if (credit_ <= 0) {
    paused_at_ = paused_at_.value_or(Clock::now());
    return;
  }
  const size_t count = read_console();
  paused_at_.reset();
  const auto now = Clock::now();
  const bool trickles = count > 0 && count < large_read && !spec().eager;
  const bool is_hot = std::exchange(may_be_ready_, false);
  const bool is_lazy = spec().last_marker && !is_hot && count < large_read;
  const auto due = pending_.empty() ? now
                                    : launched_ + pending_.front().stamp.at +
                                          (is_lazy ? lazy_interval : delivery_interval);
  if (now >= due || is_hot || (!is_lazy && !trickles))
    deliver();
  // On one grid for all children, so that a single wake-up serves them.
  const auto next_read = is_hot && !line_.empty()
                             ? now + hot_read_interval
                             : now + read_interval - now.time_since_epoch() % read_interval;
  if (exited_ && !console_.is_open())
    return finish();
  if (count > 0)
    return after(read_timer_, trickles ? next_read : now, &HostTimedChild::follow_console);
  when(console_, readable, &HostTimedChild::follow_console);
  if (!pending_.empty())
    after(read_timer_, due, &HostTimedChild::follow_console);
}

void HostTimedChild::take_qmp(const QmpMessage& message) {
  using Qmp = QmpMessage::Kind;
  if (message.kind == Qmp::break_sent && !sysrq_keys_.empty()) {
    send_input(sysrq_keys_.substr(0, 1) + std::exchange(held_keys_, std::nullopt).value_or(""));
    sysrq_keys_.erase(0, 1);
    after(sysrq_timer_, Clock::now() + between_breaks, &HostTimedChild::send_break);
  }
  if (message.kind == Qmp::resumed)
    return note_restored();
  if (message.kind == Qmp::break_sent || message.kind == Qmp::other)
    return;
  read_console();
  if (message.kind == Qmp::answer)
    emit(Kind::cpus, read_cpu_places(message.text, *spec().symbols));
  else if (is_new_notice(message.text))
    emit(Kind::notice, message.text);
  if (message.kind == Qmp::reset)
    emit(Kind::reset, {});
  deliver();
}

void HostTimedChild::carry_out(Order order) {
  if (spec().is_qemu)
    return send_qmp(qmp_command(order));
  // The keeper stops the command.
  if (order == Order::freeze && !exited_ && kill(pid_, SIGUSR1) == 0) {
    read_console();
    emit(Kind::notice, std::string(proof::frozen));
    deliver();
  }
}

void HostTimedChild::send_break() {
  if (sysrq_keys_.empty() || cut_at_ || held_keys_)
    return;
  // The kernel obeys whichever key follows the break, and the "o" of "root" would power it off.
  if (!has_taken_input())
    return after(sysrq_timer_, Clock::now() + read_interval, &HostTimedChild::send_break);
  held_keys_.emplace();
  read_console();
  emit(Kind::sysrq, sysrq_keys_.substr(0, 1));
  deliver();
  send_qmp(qmp_break);
}

void HostTimedChild::tick() {
  if (cut_at_)
    return;
  read_console();
  emit(Kind::tick, {});
  deliver();
}

void HostTimedChild::conclude(StreamItem last) {
  emit(last.kind, std::move(last.data));
  for (asio::steady_timer* timer : {&read_timer_, &tick_timer_, &sysrq_timer_})
    timer->cancel();
}

} // namespace bootfarm
