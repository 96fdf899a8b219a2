#pragma once

#include "host/machines/live_instance.hpp"

namespace bootfarm {

/// A machine that runs freely, and whose bytes are stamped as they are read.
class HostTimedInstance : public LiveInstance {
public:
  HostTimedInstance(Launch launch, Machine::Sink sink);

protected:
  void begin() override;
  void obey(const Steering& steering, size_t credit) override;
  size_t read_console() override;
  void conclude(StreamItem last) override;

  virtual void carry_out(Order order) = 0;
  virtual void emit(Kind kind, std::string data);
  virtual void wake_at(Duration time);

  /// What has come on the console.
  virtual std::string_view receive() { return console_.read(); }
  virtual void type(std::string_view keys) { send_input(keys); }
  void report(Kind kind, std::string data) override;
  void follow_console();

  asio::steady_timer tick_timer_;

private:
  void look_for_last_marker(std::string_view bytes);

  void tick();

  const Heartbeat* heartbeat_ = &launch_.loop->heartbeat;
  std::optional<Clock::time_point> paused_at_;
  asio::steady_timer read_timer_;

  /// All that happened before is in the stream.
  Duration certain_until_{};
  /// How much of the loop's hold-ups the stream knows of, or came before the launch.
  Duration held_{};
  /// The end of the unfinished line.
  std::string line_;
  bool may_be_ready_ = false;
};

} // namespace bootfarm
