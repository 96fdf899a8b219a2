#pragma once

#include <asio/steady_timer.hpp>
#include <memory>
#include "host/machines/child_end.hpp"
#include "host/machines/machine.hpp"
#include "host/process/event_loop.hpp"
#include "host/process/spawn.hpp"
#include "host/process/watched_fd.hpp"

namespace bootfarm {

/// Makes one ordered, timed stream of a child's console and its end. It lives on
/// the event loop's thread, for as long as one of its waits is under way. This part sees to the
/// process, and a derived class to the clock.
class ChildInstance : public std::enable_shared_from_this<ChildInstance> {
public:
  using Clock = Heartbeat::Clock;

  ChildInstance(Launch launch, Machine::Sink sink);
  virtual ~ChildInstance() = default;

  /// Starts the child. Any thread may call this, and steer what it gives.
  std::unique_ptr<Instance> start();

protected:
  using Kind = StreamItem::Kind;
  static constexpr auto readable = WatchedFd::Wait::wait_read;

  /// Runs on the spawner's thread, so it may block and throw.
  virtual Process start_process() = 0;
  virtual void begin() = 0;
  virtual void obey(const Steering& steering, size_t credit) = 0;
  /// Puts what is in the pipe into the stream, and gives its size.
  virtual size_t read_console() = 0;
  /// The run is over, and the child still lives.
  virtual void end_child(bool hurry) = 0;
  /// Gets the end of standard error whenever that grows.
  virtual void take_messages(std::string_view /*tail*/) {}
  virtual StreamItem last_item(const ChildEnd& end) = 0;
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

  void send_input(std::string_view bytes);
  bool has_taken_input() const { return unwritten_.empty() && input_.is_drained(); }
  void deliver(bool awaits_steering = false);
  /// Ends the run without a verdict.
  void give_up(std::string why, Kind kind = Kind::host_error);
  bool is_ending() const { return cut_at_ || given_up_; }
  void kill_group();
  void finish();

  Launch launch_;
  Stream pending_;
  /// How much more may be delivered before the reader has to catch up.
  int64_t credit_ = Instance::credit_window;
  pid_t pid_ = -1;
  WatchedFd console_;
  Clock::time_point launched_;
  bool had_output_ = false;
  bool exited_ = false;
  /// When the farm ended the run, on the host's clock.
  std::optional<Duration> cut_at_;
  std::optional<StreamItem> given_up_;
  HostConditions conditions_;
  asio::steady_timer end_timer_;

private:
  class Remote;

  void adopt(Process process);
  void steer(const Steering& steering, size_t credit);
  void follow_messages();
  void write_input();
  void cut(bool hurry);
  void on_exit();

  Machine::Sink sink_;
  std::array<Fd, 2> lifeline_;
  WatchedFd ended_;
  WatchedFd input_;
  WatchedFd messages_;
  Duration suspended_before_{};
  std::string unwritten_;
  std::string message_tail_;
  bool finished_ = false;
  bool wants_cut_ = false;
};

} // namespace bootfarm
