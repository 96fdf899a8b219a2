#pragma once

#include "host/machines/child_instance.hpp"

namespace bootfarm {

/// A child that runs freely, and whose bytes are stamped as they are read.
class HostTimedChild : public LiveChild {
public:
  HostTimedChild(asio::io_context& io, const Heartbeat& heartbeat, LaunchSpec spec,
                 Launcher::Sink sink);

protected:
  void begin() override;
  void obey(const Steering& steering, size_t credit) override;
  size_t read_console() override;
  void take_qmp(const QmpMessage& message) override;
  void hold() override { send_qmp(qmp_stop); }
  void conclude(StreamItem last) override;

  virtual void emit(Kind kind, std::string data);
  virtual void wake_at(Duration time);

  asio::steady_timer tick_timer_;

private:
  void follow_console();
  void note_restored();
  void look_for_last_marker(std::string_view bytes);
  void carry_out(Order order);
  void send_break();
  void tick();

  const Heartbeat* heartbeat_;
  std::optional<Clock::time_point> paused_at_;
  asio::steady_timer read_timer_;
  asio::steady_timer sysrq_timer_;
  /// All that happened before is in the stream.
  Duration certain_until_{};
  /// How much of the loop's hold-ups the stream knows of, or came before the launch.
  Duration held_{};
  std::string sysrq_keys_;
  /// Set between a break and its key.
  std::optional<std::string> held_keys_;
  /// The end of the unfinished line.
  std::string line_;
  bool may_be_ready_ = false;
  bool is_restored_ = false;
};

} // namespace bootfarm
