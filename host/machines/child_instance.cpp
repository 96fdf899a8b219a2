#include "host/machines/child_instance.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <csignal>
#include "host/machines/qemu/checkpoint.hpp"
#include "host/machines/child_end.hpp"
#include "host/system.hpp"
#include "models/run/injection.hpp"
#include "models/limits.hpp"

namespace bootfarm {
namespace {

// A keeper is done long before, unless it is stuck itself.
constexpr Duration keeper_patience = 10s;
// A filter that the child left running may still hold its last lines.
constexpr Duration time_to_flush = 100ms;
constexpr size_t message_bytes = 4 * limits::kib;

} // namespace

LiveChild::LiveChild(asio::io_context& io, LaunchSpec spec, Launcher::Sink sink)
    : console_(io),
      spec_(std::move(spec)),
      sink_(std::move(sink)),
      ended_(io),
      input_(io),
      messages_(io),
      qmp_(io),
      end_timer_(io) {}

void LiveChild::adopt(Process process, Clock::time_point launched) {
  pid_ = process.pid;
  launched_ = launched;
  suspended_before_ = time_suspended();
  lifeline_ = std::move(process.lifeline);
  ended_.open(std::move(process.ended));
  input_.open(std::move(process.input));
  console_.open(std::move(process.output));
  messages_.open(std::move(process.messages));
  qmp_.open(std::move(process.qmp));
  if (spec_.is_qemu) {
    send_qmp(fmt::format("{}{}{}", qmp_greeting,
                         spec_.checkpoint ? qmp_restore(spec_.checkpoint->state_uri) : "",
                         spec_.debugged ? "" : qmp_start));
    pending_.push_back({Kind::resets_reported});
  }
  when(ended_, readable, &LiveChild::on_exit);
  when(messages_, readable, &LiveChild::follow_messages);
  when(qmp_, readable, &LiveChild::follow_qmp);
  begin();
  if (wants_cut_)
    cut(true);
}

void LiveChild::fail_to_start(std::string why) {
  finished_ = true;
  sink_({{{Kind::host_fault, {}, std::move(why)}}, conditions_});
}

void LiveChild::steer(const Steering& steering, size_t credit) {
  wants_cut_ = wants_cut_ || steering.stop;
  if (pid_ < 0 || finished_ || (cut_at_ && !(spec_.debugged && steering.hurry)))
    return;
  if (steering.measure_wait)
    conditions_.cpu_wait = cpu_wait_of(pid_);
  if (steering.stop)
    cut(steering.hurry);
  else
    obey(steering, credit);
}

void LiveChild::deliver(bool awaits_steering) {
  if (pending_.empty() || finished_)
    return;
  Delivery delivery{std::exchange(pending_, {}), std::nullopt, awaits_steering};
  credit_ -= static_cast<int64_t>(delivery.cost());
  sink_(std::move(delivery));
}

void LiveChild::follow_messages() {
  message_tail_ += messages_.read();
  if (auto fault = spec_.is_qemu && !spec_.has_disk_fault && !is_ending()
                       ? find_host_fault(message_tail_)
                       : std::nullopt)
    give_up(std::move(*fault), Kind::host_fault);
  if (message_tail_.size() > message_bytes)
    message_tail_.erase(0, message_tail_.size() - message_bytes);
  when(messages_, readable, &LiveChild::follow_messages);
}

void LiveChild::follow_qmp() {
  qmp_line_ += qmp_.read();
  for (size_t end = qmp_line_.find('\n'); end != std::string::npos; end = qmp_line_.find('\n')) {
    const QmpMessage message = read_qmp(std::string_view(qmp_line_).substr(0, end));
    qmp_line_.erase(0, end + 1);
    using Qmp = QmpMessage::Kind;
    if (is_ending())
      continue;
    if (message.kind == Qmp::disk_error && spec_.has_disk_fault)
      take_qmp({Qmp::notice, std::string(proof::io_error)});
    else if (message.kind >= Qmp::host_fault)
      give_up(message.text, message.kind == Qmp::stopped ? Kind::host_error : Kind::host_fault);
    else
      take_qmp(message);
  }
  if (qmp_line_.size() > limits::mib)
    qmp_line_.clear();
  when(qmp_, readable, &LiveChild::follow_qmp);
}

bool LiveChild::is_new_notice(const std::string& text) {
  return !text.empty() && std::exchange(last_notice_, text) != text;
}

/// Commands are few and short, so the socket always takes them whole.
void LiveChild::send_qmp(std::string_view command) {
  std::string bytes(command);
  qmp_.write(bytes);
}

void LiveChild::send_input(std::string_view bytes) {
  if (bytes.empty() || unwritten_.size() >= limits::mib)
    return;
  unwritten_ += bytes;
  write_input();
}

void LiveChild::write_input() {
  input_.write(unwritten_);
  if (!unwritten_.empty())
    when(input_, WatchedFd::Wait::wait_write, &LiveChild::write_input);
}

void LiveChild::cut(bool hurry) {
  cut_at_ = cut_at_.value_or(Clock::now() - launched_);
  if (exited_)
    return finish();
  if (spec_.debugged && !hurry)
    return hold();
  if (spec_.is_qemu)
    return kill_group();
  kill(-pid_, SIGTERM);
  after(end_timer_, Clock::now() + keeper_patience, &LiveChild::kill_group);
}

void LiveChild::give_up(std::string why, Kind kind) {
  given_up_ = {kind, {}, std::move(why)};
  kill_group();
}

// NOLINTNEXTLINE(readability-make-member-function-const): it ends the child.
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
  if (spec_.is_qemu)
    conditions_.peak_bytes = static_cast<uint64_t>(usage.ru_maxrss) * limits::kib;
  conditions_.suspended = std::chrono::floor<std::chrono::milliseconds>(
      std::max(time_suspended() - suspended_before_, Duration{}));
  conditions_.load = static_cast<float>(load_per_core());

  conclude(last_item(status));
  for (WatchedFd* file : {&ended_, &input_, &console_, &messages_, &qmp_})
    file->close();
  end_timer_.cancel();
  lifeline_ = {};
  std::exchange(sink_, nullptr)({std::exchange(pending_, {}), conditions_});
}

StreamItem LiveChild::last_item(int status) const {
  const ChildEnd end{spec_.is_qemu, status, had_output_, message_tail_};
  if (given_up_)
    return *given_up_;
  return cut_at_ && !end.is_excused() ? StreamItem{Kind::cut} : end.last_item();
}

} // namespace bootfarm
