#pragma once

#include "host/machines/prober.hpp"

namespace bootfarm {

/// Makes one ordered, timed stream of a machine's console, its probes and its end. It lives on the
/// event loop's thread, for as long as one of its waits is under way. Derived classes see to the
/// clock, and to what is at the console's other end.
class LiveInstance : public std::enable_shared_from_this<LiveInstance> {
public:
  using Clock = Heartbeat::Clock;

  LiveInstance(Launch launch, Machine::Sink sink);
  virtual ~LiveInstance() = default;

  /// Starts the machine. Any thread may call this, and steer what it gives.
  std::unique_ptr<Instance> start();

protected:
  using Kind = StreamItem::Kind;
  static constexpr auto readable = WatchedFd::Wait::wait_read;

  /// Runs on the caller's thread, and leads to `begin` or to `end_stream` on the loop's.
  virtual void launch() = 0;
  /// The stream starts, at `launched_`.
  virtual void begin() = 0;
  virtual void obey(const Steering& steering, size_t credit) = 0;
  /// Puts what has come on the console into the stream, and gives its size.
  virtual size_t read_console() = 0;
  /// Puts another item into the stream, behind all that the console has said so far.
  virtual void report(Kind kind, std::string data) = 0;
  /// The run is over, for the farm or for `given_up_`, and the machine may still live.
  virtual void end_machine(bool hurry) = 0;
  virtual void on_console_end() = 0;
  /// A deadline has just been missed.
  virtual void note_missed_deadline() = 0;
  /// The time to ready has just ended.
  virtual void note_last_stage() {}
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

  /// Calls `begin`, and ends a run that the farm has stopped meanwhile.
  void begin_at(Clock::time_point launched);
  void send_input(std::string_view bytes);
  bool has_taken_input() const { return unwritten_.empty() && input_.is_drained(); }
  void deliver(bool awaits_steering = false);
  /// Ends the run without a verdict.
  void give_up(std::string why, Kind kind = Kind::host_error);
  bool is_ending() const { return cut_at_ || given_up_; }
  bool is_probed() const { return prober_ != nullptr; }
  /// Delivers the last piece. `last` gives way to `given_up_`.
  void end_stream(StreamItem last);

  Launch launch_;
  Stream pending_;
  /// How much more may be delivered before the reader has to catch up.
  int64_t credit_ = Instance::credit_window;
  WatchedFd console_;
  WatchedFd input_;
  Clock::time_point launched_;
  bool has_begun_ = false;
  bool had_output_ = false;
  bool finished_ = false;
  /// When the farm ended the run, on the host's clock.
  std::optional<Duration> cut_at_;
  std::optional<StreamItem> given_up_;
  HostConditions conditions_;
  std::string code_run_;
  DiskSaver save_disks_;

private:
  class Remote;

  void steer(const Steering& steering, size_t credit);
  void start_probe(size_t probe);
  void write_input();

  Machine::Sink sink_;
  Duration suspended_before_{};
  std::string unwritten_;
  std::shared_ptr<Prober> prober_;
};

} // namespace bootfarm
