#pragma once

#include "host/process/heartbeat.hpp"
#include "host/process/spawn.hpp"
#include "host/process/watched_fd.hpp"
#include "parsers/qmp.hpp"

namespace bootfarm {

/// Makes one ordered, timed stream of a child's console, its QMP events and its end. It lives on
/// the event loop's thread, for as long as one of its waits is under way.
class LiveChild : public std::enable_shared_from_this<LiveChild> {
public:
  using Clock = Heartbeat::Clock;

  LiveChild(asio::io_context& io, const Heartbeat& heartbeat, Launcher::Sink sink, bool eager);

  void adopt(Process process, Clock::time_point launched);
  void fail_to_start(std::string why);
  void steer(const Steering& steering, size_t credit);

private:
  using Kind = StreamItem::Kind;
  using Step = void (LiveChild::*)();

  void when(WatchedFd& file, WatchedFd::Wait what, Step step);
  void after(asio::steady_timer& timer, Clock::time_point time, Step step);

  void follow_console();
  size_t read_console();
  void follow_messages();
  void follow_qmp();
  void take_qmp(const QmpMessage& message);
  void send_qmp(std::string command);
  void obey(Order order);
  void write_keys();
  void send_break();
  void tick();
  void cut();
  void kill_group();
  void on_exit();
  void finish();
  StreamItem last_item(int status) const;

  void emit(Kind kind, std::string data = {});
  void deliver(std::optional<HostConditions> conditions = {});

  const Heartbeat* heartbeat_;
  Launcher::Sink sink_;
  bool eager_;
  Stream pending_;
  int64_t credit_ = Child::credit_window;
  std::optional<Clock::time_point> paused_at_;

  pid_t pid_ = -1;
  std::array<Fd, 2> lifeline_;
  WatchedFd ended_;
  WatchedFd input_;
  WatchedFd console_;
  WatchedFd messages_;
  WatchedFd qmp_;
  asio::steady_timer read_timer_;
  asio::steady_timer tick_timer_;
  asio::steady_timer sysrq_timer_;
  asio::steady_timer end_timer_;

  Clock::time_point launched_;
  /// All that happened before is in the stream.
  Duration certain_until_{};
  Duration suspended_before_{};
  HostConditions conditions_;
  std::string keys_;
  std::string sysrq_keys_;
  std::string message_tail_;
  std::string qmp_line_;
  std::string last_notice_;
  std::string host_fault_;
  bool is_qemu_ = false;
  bool had_output_ = false;
  bool exited_ = false;
  bool finished_ = false;
  bool wants_cut_ = false;
  std::optional<Duration> cut_at_;
};

} // namespace bootfarm
