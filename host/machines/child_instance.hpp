#pragma once

#include <sys/resource.h>

#include <csignal>

#include <asio/post.hpp>

#include "host/machines/child_end.hpp"
#include "host/machines/live_instance.hpp"
#include "host/system.hpp"

namespace bootfarm {

/// A machine that is a child process, with its console on a pipe. `Timed` is a `LiveInstance`.
template <class Timed>
class ChildInstance : public Timed {
public:
  using Timed::Timed;

protected:
  using Kind = StreamItem::Kind;
  using Clock = LiveInstance::Clock;

  /// The first call is on the spawner's thread, so it may block. Any may throw.
  virtual Process start_process() = 0;
  /// The child still lives, and has to go.
  virtual void end_child(bool hurry) = 0;
  /// Another child has taken its place, after `restart_child`.
  virtual void begin_again() = 0;
  /// Gets the end of standard error whenever that grows.
  virtual void take_messages(std::string_view /*tail*/) {}
  virtual StreamItem last_item(const ChildEnd& end) = 0;

  /// The child's next end is the farm's doing, and another is started then.
  void restart_child() { is_restarting_ = true; }
  bool is_restarting() const { return is_restarting_ && !this->is_ending(); }

  // NOLINTNEXTLINE(readability-make-member-function-const): it ends the child.
  void kill_group() { kill(-pid_, SIGKILL); }

  void on_console_end() override {
    if (exited_)
      finish();
  }

  pid_t pid_ = -1;
  bool exited_ = false;
  asio::steady_timer end_timer_{this->launch_.loop->io};

private:
  // A filter that the child left running may still hold its last lines.
  static constexpr Duration time_to_flush = 100ms;

  void launch() override {
    auto self = std::static_pointer_cast<ChildInstance>(this->shared_from_this());
    EventLoop& loop = *this->launch_.loop;
    asio::post(loop.spawner, [&io = loop.io, self = std::move(self)]() mutable {
      try {
        Process process = self->start_process();
        asio::post(io, [self = std::move(self), process = std::move(process)]() mutable {
          const auto started = process.started;
          self->adopt(std::move(process));
          self->begin_at(started);
        });
      } catch (const std::runtime_error& error) {
        asio::post(io, [self, why = std::string(error.what())] {
          self->end_stream({Kind::host_fault, {}, why});
        });
      }
    });
  }

  void adopt(Process process) {
    pid_ = process.pid;
    exited_ = false;
    lifeline_ = std::move(process.lifeline);
    ended_.open(std::move(process.ended));
    this->input_.open(std::move(process.input));
    this->console_.open(std::move(process.output));
    messages_.open(std::move(process.messages));
    this->when(ended_, this->readable, &ChildInstance::on_exit);
    this->when(messages_, this->readable, &ChildInstance::follow_messages);
  }

  void end_machine(bool hurry) override {
    if (pid_ < 0)
      return;
    if (exited_)
      finish();
    else if (this->given_up_)
      kill_group();
    else
      end_child(hurry);
  }

  void note_missed_deadline() override { this->conditions_.cpu_wait = cpu_wait_of(pid_); }

  void follow_messages() {
    message_tail_ += messages_.read();
    take_messages(message_tail_);
    if (message_tail_.size() > limits::hook_output_bytes)
      message_tail_.erase(0, message_tail_.size() - limits::hook_output_bytes);
    this->when(messages_, this->readable, &ChildInstance::follow_messages);
  }

  void on_exit() {
    exited_ = true;
    // The first read takes what is left, and the second finds the end.
    this->read_console();
    this->read_console();
    if (this->cut_at_ || !this->console_.is_open())
      return finish();
    this->deliver();
    this->after(end_timer_, Clock::now() + time_to_flush, &ChildInstance::finish);
  }

  /// Gives the status of the child, and leaves nothing of it.
  int reap() {
    // Before the child is reaped, so that its number cannot be another group's yet.
    kill_group();
    this->read_console();
    follow_messages();
    int status = 0;
    rusage usage{};
    wait4(std::exchange(pid_, -1), &status, 0, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime})
      this->conditions_.child_cpu +=
          std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
    this->conditions_.peak_bytes = static_cast<uint64_t>(usage.ru_maxrss) * limits::kib;
    for (WatchedFd* file : {&ended_, &this->input_, &this->console_, &messages_})
      file->close();
    end_timer_.cancel();
    lifeline_ = {};
    return status;
  }

  void finish() {
    if (std::exchange(is_finishing_, true))
      return;
    const int status = reap();
    StreamItem last = last_item({status, this->had_output_, message_tail_});
    if (!is_restarting() || last.kind == Kind::stand_fault)
      return this->end_stream(std::move(last));
    is_restarting_ = is_finishing_ = false;
    message_tail_.clear();
    try {
      adopt(start_process());
    } catch (const std::runtime_error& error) {
      is_finishing_ = true;
      return this->end_stream({Kind::host_fault, {}, error.what()});
    }
    begin_again();
  }

  std::array<Fd, 2> lifeline_;
  WatchedFd ended_{this->launch_.loop->io};
  WatchedFd messages_{this->launch_.loop->io};
  std::string message_tail_;
  bool is_restarting_ = false;
  bool is_finishing_ = false;
};

} // namespace bootfarm
