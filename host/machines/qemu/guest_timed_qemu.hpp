#pragma once

#include "host/machines/qemu/clock_protocol.h"
#include "host/machines/qemu/qemu_process.hpp"

namespace bootfarm {

/// A QEMU in step with the farm, through the clock library. The guest stands still from each
/// delivery until it is steered, so that the run depends on its seed alone.
class GuestTimedQemu : public QemuProcess<LiveInstance> {
public:
  using QemuProcess::QemuProcess;

private:
  void begin() override;
  void obey(const Steering& steering, size_t credit) override;
  size_t read_console() override;
  void take_report(Kind kind, std::string data) override;
  void report(Kind kind, std::string data) override {
    from_host_.push_back({kind, {}, std::move(data)});
  }
  void begin_again() override;
  void quit() override;
  void hold() override;
  void conclude(StreamItem last) override;

  void follow_console();
  void take_frame(const clock_frame& frame, std::string_view data);
  void take_probed_step();
  void watch();
  void emit(Kind kind, std::string data = {}) {
    pending_.push_back({kind, {now_}, std::move(data)});
  }

  asio::steady_timer pace_timer_{launch_.loop->io};
  asio::steady_timer watchdog_{launch_.loop->io};
  /// The watchdog's rounds since the guest was last heard.
  unsigned silent_rounds_ = 0;
  std::string frames_;
  Duration now_{};
  /// When the last power cycle was, since each QEMU counts from 0.
  Duration powered_at_{};
  /// What proves the order that froze the guest.
  std::string_view frozen_as_;
  /// The host has no guest time, so what it tells waits for the next frame that has.
  Stream from_host_;
};

} // namespace bootfarm
