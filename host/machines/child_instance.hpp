#pragma once

#include <asio/steady_timer.hpp>
#include <memory>
#include "host/machines/machine.hpp"
#include "host/process/heartbeat.hpp"
#include "host/process/spawn.hpp"
#include "host/process/watched_fd.hpp"
#include "parsers/qemu/qmp.hpp"

namespace bootfarm {

/// Makes one ordered, timed stream of a child's console, its QMP events and its end. It lives on
/// the event loop's thread, for as long as one of its waits is under way. This part sees to the
/// process, and a derived class to the clock.
class LiveChild : public std::enable_shared_from_this<LiveChild> {
public:
  using Clock = Heartbeat::Clock;

  LiveChild(asio::io_context& io, LaunchSpec spec, Launcher::Sink sink);
  virtual ~LiveChild() = default;

  const LaunchSpec& spec() const { return spec_; }
  void adopt(Process process, Clock::time_point launched);
  void fail_to_start(std::string why);
  void steer(const Steering& steering, size_t credit);

protected:
  using Kind = StreamItem::Kind;
  static constexpr auto readable = WatchedFd::Wait::wait_read;

  virtual void begin() = 0;
  virtual void obey(const Steering& steering, size_t credit) = 0;
  /// Puts what is in the pipe into the stream, and gives its size.
  virtual size_t read_console() = 0;
  virtual void take_qmp(const QmpMessage& message) = 0;
  /// Stops the machine for its debugger.
  virtual void hold() = 0;
  /// Ends the stream with `last`, and every wait.
  virtual void conclude(StreamItem last) = 0;

  template <class Self>
  void when(WatchedFd& file, WatchedFd::Wait what, void (Self::*step)()) {
    file.wait(what, [self = shared_from_this(), step] { (static_cast<Self&>(*self).*step)(); });
  }

  template <class Self>
  void after(asio::steady_timer& timer, Clock::time_point time, void (Self::*step)()) {
    timer.expires_at(time);
    timer.async_wait([self = shared_from_this(), step](std::error_code cancelled) {
      if (!cancelled && !self->finished_)
        (static_cast<Self&>(*self).*step)();
    });
  }

  void send_qmp(std::string_view command);
  void send_input(std::string_view bytes);
  bool has_taken_input() const { return unwritten_.empty() && input_.is_drained(); }
  /// False for the same as the last: a failing disk sends an event for each read.
  bool is_new_notice(const std::string& text);
  void deliver(bool awaits_steering = false);
  /// Ends the run without a verdict.
  void give_up(std::string why, Kind kind = Kind::host_error);
  void kill_group();
  void finish();

  Stream pending_;
  /// Of what has been delivered and is not read yet.
  int64_t credit_ = Instance::credit_window;
  pid_t pid_ = -1;
  WatchedFd console_;
  Clock::time_point launched_;
  bool had_output_ = false;
  bool exited_ = false;
  /// On the host's clock.
  std::optional<Duration> cut_at_;

private:
  void follow_messages();
  void follow_qmp();
  void write_input();
  void cut(bool hurry);
  void on_exit();
  bool is_ending() const { return cut_at_ || given_up_; }
  StreamItem last_item(int status) const;

  LaunchSpec spec_;
  Launcher::Sink sink_;
  std::array<Fd, 2> lifeline_;
  WatchedFd ended_;
  WatchedFd input_;
  WatchedFd messages_;
  WatchedFd qmp_;
  asio::steady_timer end_timer_;
  Duration suspended_before_{};
  HostConditions conditions_;
  std::string unwritten_;
  std::string message_tail_;
  std::string qmp_line_;
  std::string last_notice_;
  std::optional<StreamItem> given_up_;
  bool finished_ = false;
  bool wants_cut_ = false;
};

} // namespace bootfarm
