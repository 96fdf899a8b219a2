#include "host/process/live_child.hpp"

#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include <fmt/core.h>

#include "host/system.hpp"
#include "models/faults/injection.hpp"
#include "models/text.hpp"

namespace bootfarm {
namespace {

constexpr auto readable = WatchedFd::Wait::wait_read;

// While a console trickles it is read at this pace, which is also the grain of its times.
constexpr Duration read_interval = 5ms;
// Waking the actors costs more than a read, so a trickle reaches them this often, or when it stops.
constexpr Duration delivery_interval = 40ms;
// A read this large is no trickle, and a pause would hold the guest up.
constexpr size_t large_read = 4 * limits::kib;
// A command may have a board to switch off.
constexpr Duration time_to_clean_up = 500ms;
// A filter that the child left running may still hold its last lines.
constexpr Duration time_to_flush = 100ms;
// The UART holds one break at a time.
constexpr Duration between_breaks = 60ms;
constexpr size_t message_bytes = 2 * limits::kib;

} // namespace

LiveChild::LiveChild(asio::io_context& io, const Heartbeat& heartbeat, Launcher::Sink sink,
                     bool eager)
    : heartbeat_(&heartbeat),
      sink_(std::move(sink)),
      eager_(eager),
      ended_(io),
      input_(io),
      console_(io),
      messages_(io),
      qmp_(io),
      read_timer_(io),
      tick_timer_(io),
      sysrq_timer_(io),
      end_timer_(io) {}

void LiveChild::when(WatchedFd& file, WatchedFd::Wait what, Step step) {
  file.wait(what, [self = shared_from_this(), step] { ((*self).*step)(); });
}

void LiveChild::after(asio::steady_timer& timer, Clock::time_point time, Step step) {
  timer.expires_at(time);
  timer.async_wait([self = shared_from_this(), step](std::error_code cancelled) {
    if (!cancelled && !self->finished_)
      ((*self).*step)();
  });
}

void LiveChild::adopt(Process process, Clock::time_point launched) {
  pid_ = process.pid;
  launched_ = launched;
  suspended_before_ = time_suspended();
  lifeline_ = std::move(process.lifeline);
  is_qemu_ = static_cast<bool>(process.qmp);
  ended_.open(std::move(process.ended));
  input_.open(std::move(process.input));
  console_.open(std::move(process.output));
  messages_.open(std::move(process.messages));
  qmp_.open(std::move(process.qmp));
  if (is_qemu_) {
    send_qmp(std::string(qmp_start));
    pending_.push_back({Kind::resets_reported});
  }
  when(ended_, readable, &LiveChild::on_exit);
  when(console_, readable, &LiveChild::follow_console);
  when(messages_, readable, &LiveChild::follow_messages);
  when(qmp_, readable, &LiveChild::follow_qmp);
  // The monitor answers with the first deadline.
  pending_.push_back({Kind::tick});
  deliver();
  if (wants_cut_)
    cut();
}

void LiveChild::fail_to_start(std::string why) {
  finished_ = true;
  pending_.push_back({Kind::host_error, {}, std::move(why)});
  deliver(conditions_);
}

void LiveChild::steer(const Steering& steering, size_t credit) {
  wants_cut_ = wants_cut_ || steering.stop;
  if (pid_ < 0 || finished_ || cut_at_)
    return;
  if (steering.measure_wait)
    conditions_.cpu_wait = cpu_wait_of(pid_);
  if (steering.stop)
    return cut();
  credit_ += static_cast<int64_t>(credit);
  if (paused_at_ && credit_ > 0)
    follow_console();
  if (!steering.keys.empty() && keys_.size() < limits::mib) {
    keys_ += steering.keys;
    write_keys();
  }
  for (const Order order : steering.orders)
    obey(order);
  if (sysrq_keys_.empty() && !steering.sysrq.empty()) {
    sysrq_keys_ = steering.sysrq;
    send_break();
  }
  if (steering.wake)
    after(tick_timer_, launched_ + *steering.wake, &LiveChild::tick);
}

void LiveChild::emit(Kind kind, std::string data) {
  const auto now = Clock::now();
  Stamp stamp{now - launched_};
  if (kind == Kind::tick) {
    certain_until_ = stamp.at;
  } else {
    const Duration paused = paused_at_ ? now - *paused_at_ : Duration{};
    stamp.lag = std::min(std::max(heartbeat_->lag(now), paused), stamp.at - certain_until_);
  }
  pending_.push_back({kind, stamp, std::move(data)});
}

void LiveChild::deliver(std::optional<HostConditions> conditions) {
  if (pending_.empty())
    return;
  Delivery delivery{std::exchange(pending_, {}), conditions};
  credit_ -= static_cast<int64_t>(delivery.cost());
  sink_(std::move(delivery));
}

size_t LiveChild::read_console() {
  const std::string_view bytes = cut_at_ ? std::string_view() : console_.read();
  if (!bytes.empty()) {
    had_output_ = true;
    emit(Kind::bytes, std::string(bytes));
  }
  return bytes.size();
}

void LiveChild::follow_console() {
  if (cut_at_)
    return;
  if (credit_ <= 0) {
    paused_at_ = paused_at_.value_or(Clock::now());
    return;
  }
  const size_t count = read_console();
  paused_at_.reset();
  const auto now = Clock::now();
  const bool trickles = count > 0 && count < large_read && !eager_;
  if (!trickles || pending_.back().stamp.at - pending_.front().stamp.at >= delivery_interval)
    deliver();
  // On one grid for all children, so that a single wake-up serves them.
  const auto next_read = now + read_interval - now.time_since_epoch() % read_interval;
  if (exited_ && !console_.is_open())
    finish();
  else if (count == 0)
    when(console_, readable, &LiveChild::follow_console);
  else
    after(read_timer_, trickles ? next_read : now, &LiveChild::follow_console);
}

void LiveChild::follow_messages() {
  message_tail_ += messages_.read();
  if (message_tail_.size() > message_bytes)
    message_tail_.erase(0, message_tail_.size() - message_bytes);
  when(messages_, readable, &LiveChild::follow_messages);
}

void LiveChild::follow_qmp() {
  qmp_line_ += qmp_.read();
  for (size_t end = qmp_line_.find('\n'); end != std::string::npos; end = qmp_line_.find('\n')) {
    if (!cut_at_)
      take_qmp(read_qmp(std::string_view(qmp_line_).substr(0, end)));
    qmp_line_.erase(0, end + 1);
  }
  if (qmp_line_.size() > limits::mib)
    qmp_line_.clear();
  deliver();
  when(qmp_, readable, &LiveChild::follow_qmp);
}

void LiveChild::take_qmp(const QmpMessage& message) {
  using Qmp = QmpMessage::Kind;
  if (message.kind == Qmp::reset || message.kind == Qmp::notice) {
    read_console();
    // A failing disk sends an event for each read, and the first is proof enough.
    if (!message.text.empty() && std::exchange(last_notice_, message.text) != message.text)
      emit(Kind::notice, message.text);
    if (message.kind == Qmp::reset)
      emit(Kind::reset);
  } else if (message.kind == Qmp::host_fault) {
    host_fault_ = message.text;
    kill_group();
  } else if (message.kind == Qmp::break_sent && !sysrq_keys_.empty()) {
    keys_ += sysrq_keys_.front();
    sysrq_keys_.erase(0, 1);
    write_keys();
    after(sysrq_timer_, Clock::now() + between_breaks, &LiveChild::send_break);
  }
}

/// Commands are few and short, so the socket always takes them whole.
void LiveChild::send_qmp(std::string command) {
  qmp_.write(command);
}

void LiveChild::obey(Order order) {
  if (is_qemu_)
    return send_qmp(qmp_command(order));
  if (order == Order::freeze && !exited_ && kill(-pid_, SIGSTOP) == 0) {
    read_console();
    emit(Kind::notice, std::string(proof::frozen));
    deliver();
  }
}

void LiveChild::write_keys() {
  input_.write(keys_);
  if (!keys_.empty())
    when(input_, WatchedFd::Wait::wait_write, &LiveChild::write_keys);
}

void LiveChild::send_break() {
  if (sysrq_keys_.empty() || cut_at_)
    return;
  read_console();
  emit(Kind::sysrq, sysrq_keys_.substr(0, 1));
  deliver();
  send_qmp(std::string(qmp_break));
}

void LiveChild::tick() {
  if (cut_at_)
    return;
  read_console();
  emit(Kind::tick);
  deliver();
}

void LiveChild::cut() {
  cut_at_ = Clock::now() - launched_;
  if (exited_)
    return finish();
  if (is_qemu_)
    return kill_group();
  kill(-pid_, SIGTERM);
  after(end_timer_, Clock::now() + time_to_clean_up, &LiveChild::kill_group);
}

// NOLINTNEXTLINE(readability-make-member-function-const): a Step, and it ends the child.
void LiveChild::kill_group() {
  kill(-pid_, SIGKILL);
}

void LiveChild::on_exit() {
  exited_ = true;
  // The first read takes what is left, and the second finds the end.
  read_console();
  read_console();
  if (cut_at_ || !console_.is_open())
    return finish();
  deliver();
  after(end_timer_, Clock::now() + time_to_flush, &LiveChild::finish);
}

void LiveChild::finish() {
  if (std::exchange(finished_, true))
    return;
  // Before the child is reaped, so that its number cannot be another group's yet.
  kill_group();
  read_console();
  follow_messages();
  follow_qmp();
  int status = 0;
  rusage usage{};
  wait4(pid_, &status, 0, &usage);
  for (const timeval& time : {usage.ru_utime, usage.ru_stime})
    conditions_.child_cpu +=
        std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
  conditions_.suspended = std::chrono::floor<std::chrono::milliseconds>(
      std::max(time_suspended() - suspended_before_, Duration{}));
  conditions_.load = static_cast<float>(load_average() / usable_cores());

  StreamItem last = last_item(status);
  emit(last.kind, std::move(last.data));
  if (cut_at_)
    pending_.back().stamp = {
        *cut_at_, std::min(heartbeat_->lag(launched_ + *cut_at_), *cut_at_ - certain_until_)};
  for (WatchedFd* file : {&ended_, &input_, &console_, &messages_, &qmp_})
    file->close();
  for (asio::steady_timer* timer : {&read_timer_, &tick_timer_, &sysrq_timer_, &end_timer_})
    timer->cancel();
  lifeline_ = {};
  deliver(conditions_);
  sink_ = nullptr;
}

StreamItem LiveChild::last_item(int status) const {
  if (cut_at_)
    return {Kind::cut};
  const bool signalled = WIFSIGNALED(status);
  const std::string how = signalled ? fmt::format("killed by signal {}", WTERMSIG(status))
                                    : fmt::format("exited with status {}", WEXITSTATUS(status));
  // QEMU catches SIGTERM and exits with 0, perhaps before QMP is up.
  const bool killed =
      (signalled && (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM)) ||
      (is_qemu_ && message_tail_.find("terminating on signal") != std::string::npos);
  if (host_fault_.empty() && !killed && (had_output_ || status == 0))
    return {Kind::exit, {}, how};
  std::string why = host_fault_.empty()
                        ? fmt::format("{} {}", is_qemu_ ? "QEMU" : "the command", how)
                        : host_fault_;
  if (!trim(message_tail_).empty())
    why += ": " + valid_utf8(trim(message_tail_));
  return {Kind::host_error, {}, why};
}

} // namespace bootfarm
